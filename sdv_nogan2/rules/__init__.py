"""What holds in every row, or in a known share of them. Each kind implements `nogan2.rule.Rule`."""
