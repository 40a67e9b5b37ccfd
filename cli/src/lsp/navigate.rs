//! Hover, definition, references, rename and symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay_compiler::internal::{Index, Kind, Note, Symbol, Workspace};
use belay_ir::sources::Sources;
use belay_ir::written;
use serde_json::{Value as Json, json};

use super::complete::TYPES;
use super::documents::{self, is_agent, range_of};
use super::{Answer, Server};

/// A place, by the identity of its file.
type Spot = (PathBuf, usize);

/// What some root files mean by their names.
struct Indexes {
    all: Vec<Index>,
    identities: BTreeMap<String, PathBuf>,
}

impl Indexes {
    fn spot(&self, place: &Note) -> Spot {
        (self.identities.get(place.file()).cloned().unwrap_or_default(), place.span().start)
    }

    fn covers(&self, place: &Note, path: &Path, offset: usize) -> bool {
        (place.span().start..=place.span().end).contains(&offset)
            && self.identities.get(place.file()).is_some_and(|own| own == path)
    }

    fn mentions(&self) -> impl Iterator<Item = (&Note, &Symbol)> {
        self.all.iter().flat_map(|index| index.mentions.iter().map(|(place, symbol)| (place, &index.symbols[*symbol])))
    }

    fn at(&self, path: &Path, offset: usize) -> impl Iterator<Item = (&Note, &Symbol)> {
        self.mentions().filter(move |(place, _)| self.covers(place, path, offset))
    }

    /// A shared action or policy may mean a fact of several agents by one word, which makes them one symbol.
    fn related(&self, path: &Path, offset: usize) -> BTreeMap<Spot, (&Note, &Symbol)> {
        let mut found: BTreeMap<Spot, _> =
            self.at(path, offset).map(|mention| (self.spot(mention.0), mention)).collect();
        let name = found.values().next().map(|(_, symbol)| &symbol.name);
        let alike: Vec<(&Note, &Symbol)> = self.mentions().filter(|(_, symbol)| Some(&symbol.name) == name).collect();
        loop {
            let (before, known) =
                (found.len(), alike.iter().filter(|(place, _)| found.contains_key(&self.spot(place))));
            let declared: BTreeSet<Spot> = known.map(|(_, symbol)| self.spot(&symbol.place)).collect();
            found.extend(
                alike
                    .iter()
                    .filter(|(_, symbol)| declared.contains(&self.spot(&symbol.place)))
                    .map(|mention| (self.spot(mention.0), *mention)),
            );
            if found.len() == before {
                return found;
            }
        }
    }
}

impl Server<'_> {
    fn indexes(&self, roots: impl IntoIterator<Item = PathBuf>) -> Indexes {
        let all: Vec<Index> = roots
            .into_iter()
            .collect::<BTreeSet<_>>()
            .iter()
            .map(|root| Workspace::index(root, &self.documents))
            .collect();
        let files: BTreeSet<&str> = all
            .iter()
            .flat_map(|index| {
                index.mentions.iter().map(|(place, _)| place).chain(index.types.iter().map(|(place, _)| place))
            })
            .map(Note::file)
            .collect();
        let identities = files.into_iter().map(|file| (file.into(), self.documents.identify(file.as_ref()))).collect();
        Indexes { all, identities }
    }

    /// `everywhere`: with every agent of the project, any of which may import the document or share its policy.
    fn cursor(&self, params: &Json, everywhere: bool) -> Result<(Indexes, PathBuf, usize), String> {
        let (path, text) = self.documents.text(params)?;
        let mut roots =
            self.roots_of(&mut Workspace::new(&self.documents, self.documents.agents.iter().cloned()), &path);
        roots.extend(self.documents.agents.iter().filter(|_| everywhere).cloned());
        Ok((self.indexes(roots), path, documents::offset(&text, &params["position"])))
    }

    pub(super) fn hover(&mut self, params: &Json) -> Answer {
        let (indexes, path, offset) = self.cursor(params, false)?;
        let typed =
            indexes.all.iter().flat_map(|index| &index.types).filter(|(place, _)| indexes.covers(place, &path, offset));
        let typed = typed.min_by_key(|(place, _)| place.span().end - place.span().start);
        let (place, code, about) = match (indexes.at(&path, offset).next(), typed) {
            (Some((place, symbol)), Some((_, ty))) if symbol.kind == Kind::Local => {
                (place, format!("{}: {ty}", symbol.name), "")
            }
            (Some((place, symbol)), _) => (place, symbol.signature.clone(), &*symbol.about),
            (None, Some((place, ty))) => (place, ty.to_string(), ""),
            (None, None) => return Ok(Json::Null),
        };
        // A description is the author's text, so it may not bring in a link, a picture or HTML.
        let about = about.replace("](", "]\\(").replace("<", "&lt;");
        let value = format!("````belay\n{}\n````\n\n{about}", code.replace("````", "```"));
        Ok(json!({ "contents": { "kind": "markdown", "value": value.trim_end() }, "range": range_of(place) }))
    }

    pub(super) fn definition(&mut self, params: &Json) -> Answer {
        let (mut indexes, path, offset) = self.cursor(params, false)?;
        // A shared action's facts are declared by the agents that import it.
        if indexes.at(&path, offset).next().is_none() {
            indexes = self.cursor(params, true)?.0;
        }
        let declared: BTreeMap<Spot, &Note> =
            indexes.at(&path, offset).map(|(_, symbol)| (indexes.spot(&symbol.place), &symbol.place)).collect();
        Ok(declared.values().map(|place| self.documents.location(place)).collect())
    }

    pub(super) fn references(&mut self, params: &Json) -> Answer {
        let (indexes, path, offset) = self.cursor(params, true)?;
        let is_wanted = |(spot, (_, symbol)): &(Spot, (&Note, &Symbol))| {
            params["context"]["includeDeclaration"] != false || *spot != indexes.spot(&symbol.place)
        };
        Ok(indexes
            .related(&path, offset)
            .into_iter()
            .filter(is_wanted)
            .map(|(_, (place, _))| self.documents.location(place))
            .collect())
    }

    pub(super) fn prepare_rename(&mut self, params: &Json) -> Answer {
        let (indexes, path, offset) = self.cursor(params, true)?;
        Ok(indexes
            .at(&path, offset)
            .next()
            .map_or(Json::Null, |(place, symbol)| json!({ "range": range_of(place), "placeholder": symbol.name })))
    }

    pub(super) fn rename(&mut self, params: &Json) -> Answer {
        let (indexes, path, offset) = self.cursor(params, true)?;
        let (new, all) =
            (params["newName"].as_str().unwrap_or_default().trim().trim_matches('`'), indexes.related(&path, offset));
        if all.is_empty() {
            return Err("there is no name here that can be renamed".into());
        } else if new.is_empty() || new.contains(|c: char| matches!(c, '`' | '"' | '\\' | '{' | '}') || c.is_control())
        {
            return Err("a name cannot be empty, or hold a quote, a backslash, a brace or a line break".into());
        }
        let is_value = |kind| matches!(kind, Kind::Input | Kind::Fact | Kind::Let | Kind::Local);
        let reserved =
            ["true", "false", "null", "not", "args", "result", "raw", "status", "stderr", "error", "principal"];
        let mut changes: BTreeMap<String, Vec<Json>> = BTreeMap::new();
        let rivals: Vec<&Symbol> =
            indexes.all.iter().flat_map(|index| &index.symbols).filter(|other| other.name == new).collect();
        for ((file, _), (place, symbol)) in &all {
            let clashes = |other: &&Symbol| {
                // A shared action is a member of each agent that uses it.
                let is_shared = symbol.kind == Kind::Action && (other.owner.is_empty() || symbol.owner.is_empty());
                (other.owner == symbol.owner || is_shared) && other.kind == symbol.kind
                    || (is_value(other.kind) && is_value(symbol.kind) && other.agent() == symbol.agent())
            };
            let is_near = |other: &&&Symbol| {
                other.name != symbol.name
                    && (symbol.owner.is_empty()
                        || other.owner.is_empty()
                        || indexes.spot(&other.place).0 == indexes.spot(&symbol.place).0)
            };
            if rivals.iter().filter(is_near).any(clashes)
                || (is_value(symbol.kind) && reserved.contains(&new))
                || (symbol.kind == Kind::Type && TYPES.contains(&new))
            {
                return Err(format!("`{new}` already means something there; choose another name"));
            }
            let (text, mut span) = (place.source_text(), place.span());
            let is_quoted = text[..span.start].ends_with(['`', '"']);
            let written = match (is_quoted, is_agent(file)) {
                (true, _) => new.into(),
                (false, true) => written::name(new),
                (false, false) if new.is_ascii() && written::name(new) == new => new.into(),
                // Rego's own names are ASCII, so `.old` becomes `["new"]`.
                (false, false) => {
                    span.start -= 1;
                    format!("[\"{new}\"]")
                }
            };
            changes
                .entry(self.documents.uri(file))
                .or_default()
                .push(json!({ "range": documents::range(text, span.start..span.end), "newText": written }));
        }
        Ok(json!({ "changes": changes }))
    }

    pub(super) fn outline(&mut self, params: &Json) -> Answer {
        let (path, _) = self.documents.text(params)?;
        let indexes = self.indexes(is_agent(&path).then(|| path.clone()));
        Ok(self.listed(&indexes, |symbol| indexes.spot(&symbol.place).0 == path))
    }

    pub(super) fn search(&mut self, params: &Json) -> Answer {
        let wanted = params["query"].as_str().unwrap_or_default().to_lowercase();
        self.documents.rescan();
        Ok(self.listed(&self.indexes(self.documents.agents.iter().cloned()), |symbol| {
            symbol.name.to_lowercase().contains(&wanted)
        }))
    }

    fn listed(&self, indexes: &Indexes, is_wanted: impl Fn(&Symbol) -> bool) -> Json {
        let symbols = indexes
            .all
            .iter()
            .flat_map(|index| &index.symbols)
            .filter(|symbol| !symbol.name.is_empty() && is_wanted(symbol));
        let entry = |symbol: &Symbol| {
            let kind = match symbol.kind {
                Kind::Agent => 5,
                Kind::Type => 23,
                Kind::Input => 7,
                Kind::Fact => 13,
                Kind::Let => 14,
                Kind::Action => 12,
                Kind::Criterion | Kind::Constraint => 17,
                Kind::Step | Kind::Checkpoint => 24,
                Kind::Test => 6,
                Kind::Parameter | Kind::Tag | Kind::Local => return None,
            };
            let shown = json!({ "name": symbol.name, "kind": kind, "location": self.documents.location(&symbol.place), "containerName": symbol.agent() });
            Some((indexes.spot(&symbol.place), shown))
        };
        symbols.filter_map(entry).collect::<BTreeMap<_, _>>().into_values().collect()
    }
}
