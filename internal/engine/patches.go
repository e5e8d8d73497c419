package engine

import "github.com/open-policy-agent/opa/v1/ast"

// A key of the input that no author sees. It is true when patches are wanted.
const patchingName = "$patching"

var patchingKey = ast.StringTerm(patchingName)

// withOptionalPatches returns the module with each `"patch": X` in its findings turned into
// `"patch": [X | input["$patching"]]`. So validation does not pay for patches, and a patch that is undefined for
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
				wanted := ast.RefTerm(ast.InputRootDocument.Copy(), patchingKey.Copy()).SetLocation(patch.Location)
				optional := ast.ArrayComprehensionTerm(patch, ast.NewBody(ast.NewExpr(wanted).SetLocation(patch.Location)))
				finding.Insert(ast.InternedTerm("patch"), optional.SetLocation(patch.Location))
			}
			return true
		})
	}
	return &rewritten
}
