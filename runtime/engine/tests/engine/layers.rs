//! The engine's modules import only downwards, in the order that `lib.rs` lists them.

#![expect(clippy::disallowed_methods, reason = "the test reads files, not the engine")]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use syn::visit::{self, Visit};

type Module = Vec<String>;

/// What one file names of its own crate, declares and implements.
#[derive(Default)]
struct File {
    module: Module,
    paths: Vec<Module>,
    types: BTreeSet<String>,
    implements: BTreeSet<String>,
}

impl File {
    fn note(&mut self, path: Module) {
        let base = match path.first().map(String::as_str) {
            Some("crate") => &[][..],
            Some("super") => &self.module[..self.module.len() - 1],
            _ => return,
        };
        self.paths.push([base, &path[1..]].concat());
    }

    fn note_tree(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.note_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.note(with(&name.ident)),
            syn::UseTree::Rename(rename) => self.note(with(&rename.ident)),
            syn::UseTree::Glob(_) => self.note(prefix.into()),
            syn::UseTree::Group(group) => group.items.iter().for_each(|item| self.note_tree(prefix, item)),
        }
    }
}

impl Visit<'_> for File {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Mod(inner) if inner.content.is_some() => return,
            syn::Item::Use(import) => self.note_tree(&[], &import.tree),
            syn::Item::Struct(syn::ItemStruct { ident, .. }) | syn::Item::Enum(syn::ItemEnum { ident, .. }) => {
                self.types.insert(ident.to_string());
            }
            syn::Item::Impl(block) if block.trait_.is_none() => {
                let syn::Type::Path(ty) = &*block.self_ty else { return };
                self.implements.extend(ty.path.segments.last().map(|last| last.ident.to_string()));
            }
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.note(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }
}

fn read(folder: &Path, parent: &[String], files: &mut BTreeMap<Module, File>) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let module = if name == "mod" { parent.to_vec() } else { [parent, &[name.to_owned()]].concat() };
        if path.is_dir() {
            read(&path, &module, files);
        } else if path.extension().unwrap() == "rs" && name != "lib" {
            let mut file = File { module: module.clone(), ..File::default() };
            file.visit_file(&syn::parse_file(&std::fs::read_to_string(&path).unwrap()).unwrap());
            files.insert(module, file);
        }
    }
}

fn files() -> BTreeMap<Module, File> {
    let mut files = BTreeMap::new();
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut files);
    files
}

/// Each file, and a file that it imports from.
fn imports(files: &BTreeMap<Module, File>) -> Vec<(&Module, &Module)> {
    let mut imports = Vec::new();
    for (module, file) in files {
        for path in &file.paths {
            let home = (1..=path.len()).rev().find_map(|length| files.get_key_value(&path[..length]));
            let (home, _) = home.unwrap_or_else(|| panic!("{module:?} imports {path:?} by way of lib.rs"));
            imports.extend((home != module).then_some((module, home)));
        }
    }
    assert!(imports.len() > files.len(), "the imports were not found");
    imports
}

#[test]
fn no_module_imports_from_a_layer_above_it() {
    let mut layers = BTreeMap::new();
    for (layer, paragraph) in include_str!("../../src/lib.rs").split("\n\n").enumerate() {
        let modules = paragraph.lines().filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod "));
        layers.extend(modules.map(|name| (name.trim_end_matches(';'), layer)));
    }
    let files = files();
    let upwards = Vec::from_iter(imports(&files).into_iter().filter(|(from, to)| layers[&*from[0]] < layers[&*to[0]]));
    assert!(upwards.is_empty(), "{upwards:?}");
}

#[test]
fn no_file_or_folder_imports_itself_back_through_others() {
    let files = files();
    for depth in [1, usize::MAX] {
        let edges =
            imports(&files).into_iter().map(|(from, to)| (&from[..depth.min(from.len())], &to[..depth.min(to.len())]));
        let mut cycles = tarjan_scc(&DiGraphMap::<_, ()>::from_edges(edges));
        cycles.retain(|cycle| cycle.len() > 1);
        assert!(cycles.is_empty(), "{cycles:?}");
    }
}

#[test]
fn a_type_has_all_its_methods_in_the_file_that_declares_it() {
    let files = files();
    let strays = Vec::from_iter(
        files.values().flat_map(|file| file.implements.difference(&file.types).map(move |ty| (&file.module, ty))),
    );
    assert!(strays.is_empty(), "{strays:?}");
}
