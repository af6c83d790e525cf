# Later entries win, and the command line wins over all. `cardlab list` shows every key.
defaults:
  - _self_
  - game: war         # game=NAME, or game=./FILE.py
  - deck: standard    # deck=NAME, or deck=./FILE.csv
  - cluster: local
  - experiment: null  # experiment=NAME, or experiment=./FILE.yaml
