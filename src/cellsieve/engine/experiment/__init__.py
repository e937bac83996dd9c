"""From many images to a finding: conditions, gates, summaries and effect sizes."""
