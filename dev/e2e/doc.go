// Package e2e holds the tests that run the real binary against real processes.
//
// Its one rule: each test is a scene on the stage: stage, act, see who lives.
package e2e
