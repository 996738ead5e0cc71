dist_doc_DATA += docs/topology.md
dist_doc_DATA += docs/ops.md
