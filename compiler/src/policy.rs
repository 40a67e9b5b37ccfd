//! Gathers an agent's Rego and reports what is wrong in it, at its own place.

use belay_dsl::{Span, ast};
use belay_ir::PolicySet;
use belay_ir::sources::join;
use belay_policy::{Fault, Policies};

use crate::agent::World;
use crate::diagnostic::{Code, Source};
use crate::files::{File, report_unreadable};

pub(crate) fn gather<'a>(world: &World<'a>, file: &'a File, roots: &[ast::Text]) -> PolicySet {
    let at = world.at(file);
    let mut set = PolicySet::default();
    for written in roots {
        let root = join(file.folder(), &at.plain(written));
        match belay_policy::collect(world.sources, &world.files.folder, &root) {
            Ok(files) => set.add(files),
            Err(unreadable) if unreadable.line.is_some() => {
                report_unreadable(world.report, Code::PolicySyntax, &unreadable)
            }
            Err(unreadable) => {
                let message = format!("cannot load policies from {}: {}", unreadable.path.display(), unreadable.cause);
                at.error(
                    Code::UnknownName,
                    written.span,
                    message,
                    format!("{}; a path starts at this file's folder", unreadable.fix),
                );
            }
        }
        set.roots.push(root);
    }
    for error in Policies::load(&set).err().unwrap_or_default() {
        let text = set.files.iter().find(|file| file.path == error.path).map(|file| file.text.clone());
        let source = Source::new(world.files.folder.join(&error.path).display().to_string(), text.unwrap_or_default());
        let code = match error.fault {
            Fault::Syntax => Code::PolicySyntax,
            Fault::TooLarge => Code::LimitExceeded,
            Fault::UnknownStage => Code::PolicyUnknownStage,
            Fault::UnknownFunction => Code::PolicyUnknownFunction,
        };
        world.report.at(&source).error(code, Span::new(error.at.start, error.at.end), error.message, error.help);
    }
    set
}
