dist_doc_DATA += docs/topology.md
dist_doc_DATA += docs/api.md docs/extending.md
dist_doc_DATA += docs/products.md
dist_doc_DATA += docs/ops.md
dist_doc_DATA += docs/dtypes.md docs/files.md docs/jobs.md
dist_doc_DATA += README.md docs/design.md
dist_doc_DATA += docs/reports.md docs/report.png
dist_doc_DATA += docs/solvers.md
