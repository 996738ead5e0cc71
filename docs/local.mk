dist_doc_DATA += docs/topology.md
