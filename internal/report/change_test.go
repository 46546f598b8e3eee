package report

import "testing"

func TestAChangeTooSmallToPrintHasNoSign(t *testing.T) {
	for _, c := range []struct {
		unit     unit
		old, new float64
		want     string
	}{
		{tenths, 282.01, 282, "about the same"},
		{percent, 0.001, 0, "about the same"},
		{tenths, 282.5, 282, "-0.5"},
	} {
		if got := (Figure{Old: &c.old, New: &c.new, Difference: new(c.new - c.old), unit: c.unit, sense: neutral}).ChangeText(); got != c.want {
			t.Errorf("%v to %v reads %q, want %q", c.old, c.new, got, c.want)
		}
	}
}
