package view

import "errors"

// Local is the name of this machine among hosts.
const Local = "local"

// ErrPending is the error of a preview that another host has yet to answer.
var ErrPending = errors.New("its host is being asked")

// Host is one of the machines in a listing of several.
type Host struct {
	Name string `json:"name"`
	// Answers is false, and Reason says why, if what the listing has of it is missing or out of date.
	Answers bool   `json:"answers"`
	Reason  string `json:"reason,omitempty"`
	// User is the one that agtree runs as there.
	User string `json:"user,omitempty"`
	// Home is that user's.
	Home             string  `json:"home,omitempty"`
	PortsUnavailable bool    `json:"ports_unavailable,omitempty"`
	Machine          Machine `json:"machine,omitzero"`
}

// On returns the state of a process's host, also in a listing of one machine.
func (l *Listing) On(host string) Host {
	for _, h := range l.Hosts {
		if h.Name == host {
			return h
		}
	}
	return Host{Name: host, Answers: true, User: l.Asker.User, Home: l.Asker.Home, PortsUnavailable: l.PortsUnavailable, Machine: l.Machine}
}
