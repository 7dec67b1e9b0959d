"""How CI runs JavaScript's tests."""

from patchwarden.languages.ci_terms import CiTerms

CI = CiTerms(
    tests=r"jest|vitest|_?mocha|tape|(node|tsx) (\S+ )*--test"
    r"|(npm|pnpm|yarn|bun|turbo|nx|lerna) (\S+ )*(tests?|test:(unit|ci|cov\w*))|npm (t|it|cit)",
    actions=r".*/setup-node",
    version_inputs=("node-version",),
    variables=r"NODE_(?!ENV$|CONFIG)\w+|(NPM|PNPM|YARN|BUN|COREPACK|JEST|VITEST|MOCHA|TURBO|NX)_\w+"
    r"|HUSKY\w*",
    series=1,
)
