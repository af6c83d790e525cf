# What `cardlab explore` opens on, unless it is given overrides.
opens: [experiment=war_question]
