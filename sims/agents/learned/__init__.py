"""Players that learn by playing.

`memory` keeps what a seat has seen, `features` turns that into sparse inputs, `network` scores the
options and learns, and `rule_list` plays a few written rules. Those four are compiled. In Python,
`layout` names a game's parts, and `weights` keeps a network in memory.
"""
