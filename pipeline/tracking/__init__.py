"""Results go into MLflow, and come out again."""
