"""Tables read into the form that every score takes: checked, encoded, and with their units. `halves` joins it up."""
