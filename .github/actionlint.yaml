paths:
  .github/workflows/pairbench-publish.yml:
    ignore:
      # GitHub has this key, and actionlint 1.7 does not know it.
      - unexpected key "queue" for "concurrency" section
