"""The one evaluation harness: folds by person, metrics and their intervals, the baseline, the model card."""
