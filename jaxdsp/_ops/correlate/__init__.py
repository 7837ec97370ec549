"""Direct correlation of each row with its own taps, which is behind the FIR filters."""
