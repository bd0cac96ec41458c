"""Who is in a study: eligibility, outcomes, index times and the split."""
