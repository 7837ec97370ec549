"""Random draws that depend neither on a signal's padding nor on whether the call is compiled."""
