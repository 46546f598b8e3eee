// Package browser holds the tests that open the HTML report in real Chromium.
package browser
