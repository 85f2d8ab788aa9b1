"""What the rules need to plan a run: keys against stale results, and resources."""
