//! Hover, definition, references and symbols.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use belay_compiler::internal::{Index, Kind, Note, Symbol, Workspace};
use belay_ir::Type;
use belay_ir::sources::Sources;
use lsp_types::{Hover, HoverContents, Location, MarkupContent, MarkupKind, SymbolInformation, SymbolKind};

use super::diagnose::roots_of;
use super::documents::is_agent;
use super::params::{AtCursor, OnDocument, References, Search};
use super::{Refusal, Server, positions};

/// A place, by the identity of its file.
type Spot = (PathBuf, usize);

/// Where a name stands, and what it means there.
pub(super) type Mention<'a> = (&'a Note, &'a Symbol);

/// What some root files mean by their names.
pub(super) struct Indexes {
    all: Vec<Index>,
    identities: BTreeMap<String, PathBuf>,
}

impl Indexes {
    pub(super) fn spot(&self, place: &Note) -> Spot {
        (self.identities.get(place.file()).cloned().unwrap_or_default(), place.span().start)
    }

    pub(super) fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.all.iter().flat_map(|index| &index.symbols)
    }

    fn mentions(&self) -> impl Iterator<Item = Mention<'_>> {
        self.all.iter().flat_map(|index| index.mentions.iter().map(|(place, symbol)| (place, &index.symbols[*symbol])))
    }
}

/// A place in a document, with the files that give its names their meaning.
pub(super) struct Cursor {
    pub(super) indexes: Indexes,
    path: PathBuf,
    offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Document,
    /// Every agent of the project, any of which may import the document or share its policy.
    Project,
}

impl Cursor {
    fn is_in(&self, place: &Note) -> bool {
        (place.span().start..=place.span().end).contains(&self.offset)
            && self.indexes.identities.get(place.file()) == Some(&self.path)
    }

    pub(super) fn mentions(&self) -> impl Iterator<Item = Mention<'_>> {
        self.indexes.mentions().filter(|(place, _)| self.is_in(place))
    }

    /// That of the smallest expression around it.
    fn typed(&self) -> Option<&(Note, Type)> {
        let around = self.indexes.all.iter().flat_map(|index| &index.types).filter(|(place, _)| self.is_in(place));
        around.min_by_key(|(place, _)| place.span().end - place.span().start)
    }

    /// A shared action or policy may mean a fact of several agents by one word, which makes them one symbol.
    pub(super) fn related(&self) -> BTreeMap<Spot, Mention<'_>> {
        let indexes = &self.indexes;
        let mut found: BTreeMap<Spot, Mention> =
            self.mentions().map(|mention| (indexes.spot(mention.0), mention)).collect();
        let name = found.values().next().map(|(_, symbol)| &symbol.name);
        let alike: Vec<Mention> = indexes.mentions().filter(|(_, symbol)| Some(&symbol.name) == name).collect();
        loop {
            let before = found.len();
            let known = alike.iter().filter(|(place, _)| found.contains_key(&indexes.spot(place)));
            let declarations: BTreeSet<Spot> = known.map(|(_, symbol)| indexes.spot(&symbol.place)).collect();
            for &(place, symbol) in &alike {
                if declarations.contains(&indexes.spot(&symbol.place)) {
                    found.insert(indexes.spot(place), (place, symbol));
                }
            }
            if found.len() == before {
                return found;
            }
        }
    }
}

impl Server {
    fn indexes(&self, roots: &BTreeSet<PathBuf>) -> Indexes {
        let all: Vec<Index> = roots.iter().map(|root| Workspace::index(root, &self.documents)).collect();
        let mut files = BTreeSet::new();
        for index in &all {
            files.extend(index.mentions.iter().map(|(place, _)| place.file()));
            files.extend(index.types.iter().map(|(place, _)| place.file()));
        }
        let identities = files.into_iter().map(|file| (file.into(), self.documents.identify(file.as_ref()))).collect();
        Indexes { all, identities }
    }

    pub(super) fn cursor(&self, at: &AtCursor, reach: Reach) -> Result<Cursor, Refusal> {
        let (path, text) = self.documents.path_and_text(&at.text_document)?;
        let mut roots = BTreeSet::from_iter(roots_of(&mut self.workspace(), &path));
        if reach == Reach::Project {
            roots.extend(self.documents.agents.iter().cloned());
        }
        Ok(Cursor { indexes: self.indexes(&roots), path, offset: positions::offset(&text, at.position) })
    }

    pub(super) fn hover(&self, at: AtCursor) -> Result<Option<Hover>, Refusal> {
        let cursor = self.cursor(&at, Reach::Document)?;
        let (place, code, about) = match (cursor.mentions().next(), cursor.typed()) {
            (Some((place, symbol)), Some((_, ty))) if symbol.kind == Kind::Local => {
                (place, format!("{}: {ty}", symbol.name), "")
            }
            (Some((place, symbol)), _) => (place, symbol.signature.clone(), &*symbol.about),
            (None, Some((place, ty))) => (place, ty.to_string(), ""),
            (None, None) => return Ok(None),
        };
        // A description is the author's text, so it may not bring in a link, a picture or HTML.
        let about = about.replace("](", "]\\(").replace("<", "&lt;");
        let value = format!("````belay\n{}\n````\n\n{about}", code.replace("````", "```")).trim_end().into();
        let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
        Ok(Some(Hover { contents, range: Some(positions::range_of(place)) }))
    }

    pub(super) fn definition(&self, at: AtCursor) -> Result<Vec<Location>, Refusal> {
        let mut cursor = self.cursor(&at, Reach::Document)?;
        // A shared action's facts are declared by the agents that import it.
        if cursor.mentions().next().is_none() {
            cursor = self.cursor(&at, Reach::Project)?;
        }
        let declarations: BTreeMap<Spot, &Note> =
            cursor.mentions().map(|(_, symbol)| (cursor.indexes.spot(&symbol.place), &symbol.place)).collect();
        Ok(declarations.values().filter_map(|place| self.documents.location(place)).collect())
    }

    pub(super) fn references(&self, params: References) -> Result<Vec<Location>, Refusal> {
        let cursor = self.cursor(&params.at, Reach::Project)?;
        let wants_declaration = params.context.is_none_or(|context| context.include_declaration);
        let mut locations = Vec::new();
        for (spot, (place, symbol)) in cursor.related() {
            if wants_declaration || spot != cursor.indexes.spot(&symbol.place) {
                locations.extend(self.documents.location(place));
            }
        }
        Ok(locations)
    }

    pub(super) fn outline(&self, params: OnDocument) -> Result<Vec<SymbolInformation>, Refusal> {
        let (path, _) = self.documents.path_and_text(&params.text_document)?;
        if !is_agent(&path) {
            return Ok(Vec::new());
        }
        let indexes = self.indexes(&BTreeSet::from([path.clone()]));
        Ok(self.symbols(&indexes, |file, _| file == path))
    }

    pub(super) fn search(&self, params: Search) -> Result<Vec<SymbolInformation>, Refusal> {
        let wanted = params.query.to_lowercase();
        Ok(self.symbols(&self.indexes(&self.documents.agents), |_, name| name.to_lowercase().contains(&wanted)))
    }

    /// `is_wanted` is given the file and the name of each.
    fn symbols(&self, indexes: &Indexes, is_wanted: impl Fn(&Path, &str) -> bool) -> Vec<SymbolInformation> {
        let mut by_spot = BTreeMap::new();
        for symbol in indexes.symbols() {
            let spot = indexes.spot(&symbol.place);
            if !symbol.name.is_empty()
                && is_wanted(&spot.0, &symbol.name)
                && let Some(information) = self.information(symbol)
            {
                by_spot.insert(spot, information);
            }
        }
        by_spot.into_values().collect()
    }

    #[expect(deprecated, reason = "the struct has no other way to leave its deprecated field out")]
    fn information(&self, symbol: &Symbol) -> Option<SymbolInformation> {
        let kind = match symbol.kind {
            Kind::Agent => SymbolKind::CLASS,
            Kind::Type => SymbolKind::STRUCT,
            Kind::Input => SymbolKind::PROPERTY,
            Kind::Fact => SymbolKind::VARIABLE,
            Kind::Let => SymbolKind::CONSTANT,
            Kind::Action => SymbolKind::FUNCTION,
            Kind::Criterion | Kind::Constraint => SymbolKind::BOOLEAN,
            Kind::Step | Kind::Checkpoint => SymbolKind::EVENT,
            Kind::Test => SymbolKind::METHOD,
            Kind::Parameter | Kind::Tag | Kind::Local => return None,
        };
        Some(SymbolInformation {
            name: symbol.name.to_string(),
            kind,
            location: self.documents.location(&symbol.place)?,
            container_name: Some(symbol.agent().to_string()),
            tags: None,
            deprecated: None,
        })
    }
}
