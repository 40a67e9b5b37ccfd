//! Lowers one action.

mod links;
mod provides;
mod repeat;
mod via;

use belay_dsl::ast::{self, Clause};
use belay_ir::{Action, Effect, Field, Fill, Param, Rate, Sample, Type, Via};
pub(crate) use links::check_fallbacks;

use crate::agent::{Member, Roster, World};
use crate::diagnostic::Code;
use crate::expr::{Checker, Names};
use crate::relate;
use crate::report::At;

const ONCE: [&str; 12] =
    ["effect", "untrusted", "via", "fails", "timeout", "retry", "rate", "fallback", "probe", "undo", "poll", "pages"];
const MAX_RETRIES: u32 = 20;

pub(crate) fn lower(world: &World, names: &Names, roster: &Roster, member: &Member) -> Action {
    let Member { at, syntax, params, .. } = member;
    check_shape(*at, syntax);
    let result = result_type(world, member);
    let outside = Checker::new(*at, names);
    let mut action = Action {
        name: syntax.name.text.as_str().into(),
        description: syntax.doc.clone(),
        params: lower_params(&outside, syntax, params),
        result: result.clone(),
        effect: Effect::Write,
        idempotent: false,
        untrusted: false,
        via: Via::Host,
        folder: member.file.folder().into(),
        tags: Vec::new(),
        use_when: Vec::new(),
        avoid_when: Vec::new(),
        examples: Vec::new(),
        counterexamples: Vec::new(),
        requires: Vec::new(),
        constraints: Vec::new(),
        fails_when: None,
        provides: Vec::new(),
        invalidates: Vec::new(),
        timeout: Action::DEFAULT_TIMEOUT,
        retries: Action::DEFAULT_RETRIES,
        rate: None,
        fallback: None,
        probe: None,
        undo: None,
        poll: None,
        pages: None,
        postings: Vec::new(),
    };
    let (mut before, at) = (outside.with_args(params), *at);
    let mut after = before.with_result(&result);
    let mut headers = Vec::new();
    for (keyword, clause) in &syntax.clauses {
        match clause {
            Clause::Tags(tags) => action.tags.extend(tags.iter().map(|tag| tag.text.as_str().into())),
            Clause::UseWhen(text) => action.use_when.push(at.plain(text)),
            Clause::AvoidWhen(text) => action.avoid_when.push(at.plain(text)),
            Clause::Example(text, args) => action.examples.push(sample(&outside, &action, text, args.as_ref())),
            Clause::Counterexample(text, args) => {
                action.counterexamples.push(sample(&outside, &action, text, args.as_ref()))
            }
            Clause::Effect(effect, modifier) => {
                (action.effect, action.idempotent) = self::effect(at, effect, modifier.as_ref())
            }
            Clause::Untrusted => action.untrusted = true,
            Clause::Requires(expr) => action.requires.push(before.admitting().condition("requires", None, expr)),
            Clause::Via(via) => action.via = via::lower(&mut before, via, &result),
            Clause::Header(name, value) => headers.push((name, value)),
            Clause::FailsWhen(expr) => action.fails_when = Some(after.condition("fails_when", None, expr)),
            Clause::Provides(provide) => {
                action.provides.extend(provides::lower(&mut after, provide, concludes(syntax)))
            }
            Clause::Invalidates(targets) => {
                action.invalidates.extend(targets.iter().filter_map(|target| provides::invalidated(&mut after, target)))
            }
            Clause::Timeout(timeout) => action.timeout = at.positive_duration(timeout).unwrap_or(action.timeout),
            Clause::Retry(count) => action.retries = retries(at, count),
            Clause::Rate(calls, per) => {
                action.rate = at.count(calls, 1).zip(at.positive_duration(per)).map(|(calls, per)| Rate { calls, per })
            }
            Clause::Fallback(name) => action.fallback = links::stand_in(&before, roster, member, keyword, name),
            Clause::Probe(name) => action.probe = links::probe(&before, roster, member, keyword, name),
            Clause::Undo(name, args) => action.undo = links::undo(&mut after, roster, member, name, args),
            Clause::Poll { .. } | Clause::Pages(..) => {}
        }
    }
    for (name, value) in headers {
        via::add_header(&mut before, &mut action.via, name, value);
    }
    repeat::lower(&mut after, syntax, &mut action);
    action
}

fn check_shape(at: At, syntax: &ast::Action) {
    at.distinct("parameter", syntax.params.iter().map(|param| &param.field.name));
    at.distinct(
        "clause",
        syntax.clauses.iter().map(|(keyword, _)| keyword).filter(|keyword| ONCE.contains(&&*keyword.text)),
    );
    let required = [
        ("effect", "add `effect read`, `effect write` or `effect irreversible`"),
        ("via", "say what runs, as in `via http shop GET \"/orders\"`"),
    ];
    for (keyword, help) in required {
        if !syntax.has_errors && !syntax.clauses.iter().any(|(written, _)| written.text == keyword) {
            at.error(
                Code::Syntax,
                syntax.name.span,
                format!("the action `{}` has no `{keyword}`", syntax.name.text),
                help,
            );
        }
    }
    let taken = |name: &ast::Name| {
        at.error(
            Code::DuplicateName,
            name.span,
            format!("Belay itself offers `{}` to the model", name.text),
            "choose another name",
        )
    };
    syntax
        .params
        .iter()
        .map(|param| &param.field.name)
        .filter(|name| matches!(&*name.text, "_reason" | "_evidence"))
        .for_each(taken);
    [&syntax.name].into_iter().filter(|name| matches!(&*name.text, "give_up" | "_search" | "_read")).for_each(taken);
}

fn concludes(syntax: &ast::Action) -> bool {
    syntax.clauses.iter().any(|(_, clause)| matches!(clause, Clause::Via(ast::Via::Model)))
}

fn result_type(world: &World, member: &Member) -> Type {
    let args = concludes(member.syntax).then(|| Type::Record(member.params.as_slice().into()));
    let Some(written) = &member.syntax.result else { return args.unwrap_or(Type::Json) };
    let declared = world.types.lower(member.at, written);
    if let Some(Err(problem)) = args.map(|args| relate::assign(&args, &declared)) {
        member.at.mismatch(
            written.span,
            format!("with `via model` the arguments are the result, but {problem}"),
            "remove `->` and this type, and read `args`",
        );
    }
    declared
}

fn lower_params(checker: &Checker, syntax: &ast::Action, fields: &[Field]) -> Vec<Param> {
    let mut has_each = false;
    let mut params = Vec::new();
    for (index, (param, field)) in syntax.params.iter().zip(fields).enumerate() {
        // Code fills parameters in order, after the model has filled its own.
        let is_visible =
            |other: usize| other < index || (other > index && matches!(syntax.params[other].fill, ast::Fill::Model));
        let visible: Vec<Field> =
            (0..fields.len()).filter(|&other| is_visible(other)).map(|other| fields[other].clone()).collect();
        let mut checker = checker.with_args(&visible);
        let fill = match &param.fill {
            ast::Fill::Model => Fill::Model,
            ast::Fill::Bound(expr) => Fill::Bound(checker.expect(expr, &field.ty)),
            ast::Fill::Among(list) if matches!(field.ty.present(), Type::List(_)) => {
                Fill::Among(checker.expect(list, &field.ty))
            }
            ast::Fill::Among(list) => Fill::Among(checker.expect(list, &Type::list(field.ty.clone()))),
            ast::Fill::Each(list) => {
                if std::mem::replace(&mut has_each, true) {
                    checker.at.error(
                        Code::Syntax,
                        list.span,
                        "only one parameter can be `each`",
                        "go through one list of records, and bind the others from it",
                    );
                }
                Fill::Each(checker.expect(list, &Type::list(field.ty.clone())))
            }
        };
        if let Some(span) = param.prose.filter(|_| !matches!(field.ty.present(), Type::String(_))) {
            checker.at.mismatch(
                span,
                format!("only a string can be `prose`, and `{}` is {}", field.name, field.ty),
                "remove `prose`: writes that differ here are different writes",
            );
        }
        params.push(Param { field: field.clone(), fill, prose: param.prose.is_some() });
    }
    params
}

/// An example may show only some of the arguments that the model fills.
fn sample(checker: &Checker, action: &Action, situation: &ast::Text, args: Option<&ast::Expr>) -> Sample {
    let open = Type::record(action.open_params().map(|param| (&*param.field.name, param.field.ty.clone().optional())));
    Sample { situation: checker.at.plain(situation), args: args.and_then(|args| checker.clone().constant(args, &open)) }
}

fn effect(at: At, effect: &ast::Name, modifier: Option<&ast::Name>) -> (Effect, bool) {
    let effect = at.one_of("effect", effect, &Effect::ALL);
    let idempotent =
        modifier.and_then(|modifier| at.one_of("kind of write", modifier, &[("idempotent", modifier.span)]));
    if let (Some(Effect::Read), Some(span)) = (effect, idempotent) {
        at.error(Code::Syntax, span, "only a write can be `idempotent`", "remove it: a read is always safe to repeat");
    }
    (effect.unwrap_or(Effect::Write), idempotent.is_some())
}

fn retries(at: At, count: &ast::Literal) -> u32 {
    let retries = at.count(count, 0).unwrap_or(0);
    if retries > MAX_RETRIES {
        at.error(
            Code::LimitExceeded,
            count.span,
            format!("this is more retries than the limit of {MAX_RETRIES}"),
            "use fewer, and add a `fallback`",
        );
    }
    retries
}
