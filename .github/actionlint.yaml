paths:
  .github/workflows/patchwarden.yml:
    ignore:
      # The runner has these properties of `job`; actionlint does not know them yet.
      - property "workflow_(repository|sha)" is not defined
