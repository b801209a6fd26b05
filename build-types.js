// Makes the published types, as one file, from tsc's declarations. The options' types are derived from zod schemas and tables that
// are no part of the API, so they are written out as plain types. Every type that is then still mentioned is exported.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { Extractor, ExtractorConfig } from '@microsoft/api-extractor';
import * as library from './dist/src/index.js';

// The project's own TypeScript has no stable interface for programs, and API Extractor's has.
const require = createRequire(import.meta.url);
const ts = createRequire(require.resolve('@microsoft/api-extractor'))('typescript');

const TYPES = resolve('dist/coppice.d.ts');
const FORMAT = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.UseSingleQuotesForStringLiteralType;

rollUp();
writeFileSync(TYPES, withPlainTypes());
writeFileSync(TYPES, withOnlyWhatIsMentioned());

function rollUp() {
  const configObjectFullPath = resolve('api-extractor.json');
  const configObject = ExtractorConfig.loadFile(configObjectFullPath);
  configObject.mainEntryPointFilePath = resolve('dist/src/index.d.ts');
  configObject.compiler.overrideTsconfig.files = [configObject.mainEntryPointFilePath];
  configObject.apiReport.enabled = false;
  configObject.dtsRollup = { enabled: true, untrimmedFilePath: TYPES };
  const config = ExtractorConfig.prepare({
    configObject,
    configObjectFullPath,
    packageJsonFullPath: resolve('package.json'),
  });
  // The faults that matter are in the finished file, which `npm run api:check` reads.
  Extractor.invoke(config, {
    messageCallback: (message) => {
      message.handled = true;
    },
  });
}

/** The file, with each type that is worked out from a value replaced by its result. */
function withPlainTypes() {
  const program = ts.createProgram([TYPES], {
    strict: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    types: [],
    // Otherwise the order within a union would change with code that has nothing to do with it.
    stableTypeOrdering: true,
  });
  const [checker, file] = [program.getTypeChecker(), program.getSourceFile(TYPES)];
  const declared = declarationsIn(file);

  const restsOnValue = (node, seen = new Set()) =>
    namesIn(node).some((name) => {
      const declaration = declared.get(name);
      if (!declaration || seen.has(name)) return false;
      seen.add(name);
      return (
        ts.isVariableStatement(declaration) ||
        (ts.isTypeAliasDeclaration(declaration) && restsOnValue(declaration, seen))
      );
    });
  const isWorkedOut = (node) =>
    (ts.isTypeReferenceNode(node)
      ? node.typeArguments
      : ts.isIndexedAccessTypeNode(node) ||
        ts.isTypeQueryNode(node) ||
        node.operator === ts.SyntaxKind.KeyOfKeyword) && restsOnValue(node);

  const plain = (node) => {
    const type = checker.getTypeFromTypeNode(node);
    // An array, a promise or a union has a short form of its own.
    if (
      !(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) ||
      type.objectFlags & ts.ObjectFlags.Reference
    )
      return checker.typeToString(type, file, FORMAT | ts.TypeFormatFlags.InTypeAlias);
    const properties = checker.getPropertiesOfType(type).toSorted((a, b) => (a.name < b.name ? -1 : 1));
    const members = properties.map((member) => {
      const comment = ts.displayPartsToString(member.getDocumentationComment(checker));
      const mark = member.flags & ts.SymbolFlags.Optional ? '?' : '';
      const text = checker.typeToString(checker.getTypeOfSymbol(member), file, FORMAT);
      return `${comment && `    /** ${comment} */\n`}    ${member.name}${mark}: ${text};\n`;
    });
    return `{\n${members.join('')}}`;
  };

  let [text, end] = ['', 0];
  const visit = (node) => {
    if (ts.isVariableStatement(node) || (ts.isTypeAliasDeclaration(node) && node.typeParameters)) return;
    if (!isWorkedOut(node)) return void ts.forEachChild(node, visit);
    text += file.text.slice(end, node.getStart()) + plain(node);
    end = node.end;
  };
  visit(file);
  return text + file.text.slice(end);
}

/** The file's exports, and all that they mention, which is exported too. */
function withOnlyWhatIsMentioned() {
  const file = ts.createSourceFile(TYPES, readFileSync(TYPES, 'utf8'), ts.ScriptTarget.ES2023, true);
  const declared = declarationsIn(file);
  const isExported = (statement) => statement.getText().startsWith('export');
  const kept = new Set(file.statements.filter(isExported));
  for (const statement of kept)
    for (const name of namesIn(statement)) if (declared.has(name)) kept.add(declared.get(name));
  // API Extractor exports every class as a value, so `instanceof Model` would compile and then fail.
  const isOnlyAType = (statement) => ts.isClassDeclaration(statement) && !(statement.name.text in library);
  const mentioned = [...declared].filter(
    ([, own]) => kept.has(own) && (!isExported(own) || isOnlyAType(own)) && !ts.isImportDeclaration(own),
  );
  const statements = file.statements
    .filter((own) => kept.has(own))
    .map((own) => (isOnlyAType(own) ? own.getFullText().replace(/^export /m, '') : own.getFullText()));
  return `${statements.join('').trim()}\n\nexport type { ${mentioned.map(([name]) => name).join(', ')} };\n`;
}

/** The statement that declares or imports each name. */
function declarationsIn(file) {
  return new Map(
    file.statements.flatMap((statement) => {
      const bindings = statement.importClause?.namedBindings;
      const named = statement.declarationList?.declarations ?? bindings?.elements ?? [bindings ?? statement];
      return named.flatMap(({ name }) => (name ? [[name.text, statement]] : []));
    }),
  );
}

/** The names of the types and values that a piece of the file refers to. */
function namesIn(node) {
  const names = [];
  const visit = (child) => {
    const reference = child.typeName ?? child.exprName ?? child.expression;
    if (reference) names.push(reference.getText().split('.')[0]);
    ts.forEachChild(child, visit);
  };
  visit(node);
  return names;
}
