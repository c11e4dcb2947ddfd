"""What holds in the real rows, and must hold in samples: how each kind of rule is found, and how it is kept.

`search.find_rules` runs the finders on a `TrainingTable`. Each adds subclasses of `engine.rule.Rule` to it.
"""
