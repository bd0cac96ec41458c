"""From a registered model to the ward: its stored form, the promotion gate, scores and monitoring."""
