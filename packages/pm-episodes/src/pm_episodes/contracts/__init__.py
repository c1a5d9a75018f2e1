"""The three contracts (observation, verdict, episode) and the paths and recipes in them."""
