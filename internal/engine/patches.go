package engine

import "github.com/open-policy-agent/opa/v1/ast"

// input.patches is fill or overwrite where patches are wanted, and otherwise absent.
var patchesKey = ast.StringTerm("patches")

// withOptionalPatches returns the module with each `"patch": X` in its findings turned into
// `"patch": [X | input.patches]`. So validation does not pay for patches, and a patch that is undefined for
// some object does not take its finding with it.
func withOptionalPatches(module *Module) *Module {
	rewritten := *module
	rewritten.Parsed = module.Parsed.Copy()
	for _, definition := range rewritten.definitions(findingsName) {
		ast.WalkTerms(definition, func(term *ast.Term) bool {
			finding, isObject := term.Value.(ast.Object)
			if !isObject || finding.Get(ast.InternedTerm("message")) == nil {
				return false
			}
			if patch := finding.Get(ast.InternedTerm("patch")); patch != nil {
				wanted := ast.RefTerm(ast.InputRootDocument.Copy(), patchesKey.Copy()).SetLocation(patch.Location)
				optional := ast.ArrayComprehensionTerm(patch, ast.NewBody(ast.NewExpr(wanted).SetLocation(patch.Location)))
				finding.Insert(ast.InternedTerm("patch"), optional.SetLocation(patch.Location))
			}
			return true
		})
	}
	return &rewritten
}
