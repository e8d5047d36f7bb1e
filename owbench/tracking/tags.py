"""The tags by which owbench recognises what it created in a store. Stored runs depend on these names."""

# On runs and logged models.
IDENTITY = "owbench.identity"
ATTEMPT = "owbench.attempt"  # the time at which the record was finished
OUTCOME = "owbench.outcome"
REPLACED = "owbench.replaced"

# On experiments.
CREATED = "owbench.created"
