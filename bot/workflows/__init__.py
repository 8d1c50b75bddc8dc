"""A workflow's own record: finding it, who may see it, its tokens, its log and its budget."""
