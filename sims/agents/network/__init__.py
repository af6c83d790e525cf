"""The network that a learned player is.

`memory` keeps what a seat has seen, `features` turns that into sparse inputs, `network` scores the
options and learns, and `rule_list` plays a few written rules. Those are compiled, and `model` has
their records. In Python, `layout` names a game's parts, and `weights` keeps a network in memory.
"""
