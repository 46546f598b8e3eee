package provider_test

import (
	"fmt"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// call returns the result, or the error as "argument N: text".
func (s *server) call(name string, args ...any) any {
	f := s.schema.Functions[name]
	req := &tfprotov6.CallFunctionRequest{Name: name}
	for i, arg := range args {
		parameter := f.VariadicParameter
		if i < len(f.Parameters) {
			parameter = f.Parameters[i]
		}
		req.Arguments = append(req.Arguments, encode(parameter.Type, arg))
	}
	resp := must(s.CallFunction(s.t.Context(), req))
	if resp.Error != nil {
		return fmt.Sprintf("argument %d: %s", *resp.Error.FunctionArgument, resp.Error.Text)
	}
	return plain(must(resp.Result.Unmarshal(f.Return.Type)))
}

func TestDesiredReplicasFollowsTheControllersArithmetic(t *testing.T) {
	s := serve(t)
	for _, c := range []struct {
		args list
		want int
	}{
		{list{4, "90%", "60%"}, 6},
		{list{2, "200m", "0.1"}, 4},
		{list{10, "1Gi", "4096Mi"}, 3},
		{list{8, "53%", "50%"}, 8},       // 1.06 is within the tolerance.
		{list{8, "53%", "50%", 0.05}, 9}, // ceil(8.48)
		{list{10, "100.9%", "50%"}, 20},  // The controller sees 100%.
		{list{3, "0", "5"}, 0},
	} {
		if got := s.call("hpa_desired_replicas", c.args...); got != c.want {
			t.Errorf("%v: got %v, want %d", c.args, got, c.want)
		}
	}
}

func TestAllocatableSubtractsTheReservations(t *testing.T) {
	s := serve(t)
	// EKS: 2000m - 70m; 8192Mi - 615Mi for the VM - (255 + 11 × 29)Mi - 100Mi for eviction.
	m5 := object{"cpu": "1930m", "memory": "6903Mi", "cpu_millicores": 1930, "memory_bytes": 6903 << 20, "pods": 29}
	equal[any](t, m5, s.call("node_allocatable", "m5.large"))
	equal[any](t, m5, s.call("node_allocatable", "m5.large", object{"cpu": nil}))
	equal[any](t, m5, s.call("node_allocatable", "own", object{"cloud": "aws", "cpu": "2", "memory": "8Gi", "max_pods": "29"}))
	equal[any](t, object{"cpu": "4", "memory": "16284Mi", "cpu_millicores": 4000, "memory_bytes": 16284 << 20, "pods": 110},
		s.call("node_allocatable", "metal", object{"cpu": "4", "memory": "16Gi", "kubernetes": "1.30"}))
}

func TestFunctionsNameTheBadArgument(t *testing.T) {
	s := serve(t)
	for want, call := range map[string]list{
		"argument 0: 0 is not a whole number":       {"hpa_desired_replicas", 0, "1", "1"},
		`argument 1: "-1" is not a quantity`:        {"hpa_desired_replicas", 1, "-1", "1"},
		`argument 1: "9e99" is not a quantity`:      {"hpa_desired_replicas", 1, "9e99", "1"},
		`argument 2: "0%" is not a quantity`:        {"hpa_desired_replicas", 1, "1%", "0%"},
		`argument 2: "60%" cannot be compared`:      {"hpa_desired_replicas", 1, "200m", "60%"},
		"argument 3: give at most one tolerance":    {"hpa_desired_replicas", 1, "1", "1", 10},
		`argument 0: the size of "m5.lrage" is not`: {"node_allocatable", "m5.lrage"},
		`argument 1: "maxpods" is not a setting`:    {"node_allocatable", "m5.large", object{"maxpods": "9"}},
		`argument 1: max_pods is "many"`:            {"node_allocatable", "m5.large", object{"max_pods": "many"}},
		`argument 1: cloud is "ibm": want one of`:   {"node_allocatable", "m5.large", object{"cloud": "ibm"}},
	} {
		contains(t, fmt.Sprint(s.call(call[0].(string), call[1:]...)), want)
	}
}

// Terraform itself then refuses a null argument, and answers an unknown one with an unknown result.
func TestFunctionsLeaveNullAndUnknownToTerraform(t *testing.T) {
	functions := serve(t).schema.Functions
	equal(t, 2, len(functions))
	for name, f := range functions {
		for _, p := range append(f.Parameters, f.VariadicParameter) {
			if p.AllowNullValue || p.AllowUnknownValues {
				t.Errorf("%s takes a null or unknown %s", name, p.Name)
			}
		}
	}
}
