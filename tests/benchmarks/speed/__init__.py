"""Anna's speed, beside a floor or a peer for each job."""
