"""The values of a screening: protocols, populations and judgments, and what makes each valid."""
