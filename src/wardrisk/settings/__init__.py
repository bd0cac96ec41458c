"""The settings as typed values. Hydra checks overrides against them; they import nothing heavy."""
