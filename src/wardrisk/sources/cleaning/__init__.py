"""From typed columns to the cleaned tables: what cannot be true, and when each record became known."""
