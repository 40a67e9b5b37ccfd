//! What is so of every call that is sent. It follows the engine's `Admission::decide`, and may leave out any objection:
//! that only lets more calls through.

use std::collections::BTreeSet;

use belay_ir::{Action, Condition, Due, Expr, Fill, Name, Pages, Param, Type, Var};
use belay_policy::Stage;
use belay_policy::analysis::EntryKind;

use crate::effects::foreseen;
use crate::expr::{Args, Scope};
use crate::rego::input::Input;
use crate::rego::{Demand, Rule, rules_at};
use crate::smt::Term;
use crate::state::State;
use crate::subject::Subject;
use crate::value::{Atom, Collection, Entry, Kind, Lack, Place, Size, Sym, same};

const ORIGINS: [&str; 5] = ["user", "code", "trusted", "model", "untrusted"];

/// One thing that a call must pass, by the name that a proof lists.
#[derive(Clone)]
pub(crate) struct Guard {
    pub(crate) title: String,
    pub(crate) holds: Term,
}

/// A call with any arguments that fit their types.
pub(crate) struct Call<'a> {
    pub(crate) action: &'a Action,
    pub(crate) args: Args,
    /// All of these hold if it is sent.
    pub(crate) guards: Vec<Guard>,
    /// It has been sent before, and keeps the arguments that it had then.
    pub(crate) is_again: Term,
    is_undo: Term,
    /// Those that a line asks about.
    roles: BTreeSet<Name>,
    place: Place,
}

impl<'a> Call<'a> {
    /// One that a model has just chosen, before any policy is asked.
    pub(crate) fn chosen(subject: &Subject, state: &State, action: &'a Action, size: Size) -> Self {
        let mut call = Self::open(subject, action, size);
        call.bind(state, &Args::new());
        call.by_the_agent(subject, state);
        call
    }

    /// Any attempt, whoever chose it. `earlier` is the state at its first.
    pub(crate) fn any(subject: &Subject, (earlier, state): (&State, &State), action: &'a Action) -> Self {
        let mut call = Self::open(subject, action, Size::Unbounded);
        let undos = Vec::from_iter(
            subject
                .agent
                .actions
                .iter()
                .filter_map(|other| other.undo.as_ref())
                .filter(|undo| undo.action == action.name),
        );
        call.is_undo = call.place.flag("undo") & (!undos.is_empty()).into();
        let mut fixed = Args::new();
        for param in action
            .params
            .iter()
            .filter(|param| undos.iter().flat_map(|undo| &undo.args).any(|(name, _)| *name == param.field.name))
        {
            let is_given = call.is_undo & call.place.part(&param.field.name).flag("given");
            fixed.insert(
                param.field.name.clone(),
                Sym::pick(is_given, call.any_value(param, Size::Unbounded), Lack::Absent.into()),
            );
        }

        let is_repeated = !action.is_read() || action.poll.is_some() || action.pages.is_some();
        call.is_again = call.place.flag("again") & (is_repeated && !subject.is_immediate(action)).into();
        if call.is_again != Term::FALSE && !subject.binds_alike(action) {
            call.bind(earlier, &fixed);
            for guard in &mut call.guards {
                guard.holds = call.is_again.implies(guard.holds);
            }
            for param in &action.params {
                let name = &param.field.name;
                let is_cursor = action.pages.as_ref().and_then(Pages::param) == Some(name);
                // A cursor is whatever the last page gave.
                let then = if is_cursor {
                    Place::fresh().typed(&Type::Json, Size::Unbounded)
                } else {
                    call.args[name].clone()
                };
                let otherwise = fixed.remove(name).unwrap_or(Lack::Absent.into());
                fixed.insert(name.clone(), Sym::pick(call.is_again, then.clone(), otherwise));
                if is_cursor {
                    call.args.insert(name.clone(), Sym::pick(call.is_again, then, call.args[name].clone()));
                }
            }
        }
        call.bind(state, &fixed);
        call.by_the_agent(subject, state);
        call
    }

    /// One that nothing has checked, in which code may have bound any value.
    pub(crate) fn unchecked(subject: &Subject, action: &'a Action) -> Self {
        Self::open(subject, action, Size::Unbounded)
    }

    fn open(subject: &Subject, action: &'a Action, size: Size) -> Self {
        let mut call = Self {
            action,
            args: Args::new(),
            guards: Vec::new(),
            is_again: Term::FALSE,
            is_undo: Term::FALSE,
            roles: subject.roles.clone(),
            place: Place::fresh(),
        };
        for param in &action.params {
            let name = &param.field.name;
            // A fallback has only the arguments that the call before it had.
            let lacks_it = |other: &Action| other.param(name).is_none_or(|theirs| theirs.field.ty.is_optional());
            let mut stood_in_for =
                subject.agent.actions.iter().filter(|other| other.fallback.as_ref() == Some(&action.name));
            let may_lack = size == Size::Unbounded && stood_in_for.any(lacks_it);
            let is_lacking = call.place.part(name).flag("lacking") & may_lack.into();
            call.args.insert(name.clone(), Sym::pick(is_lacking, Lack::Absent.into(), call.any_value(param, size)));
        }
        call
    }

    fn any_value(&self, param: &Param, size: Size) -> Sym {
        let value = self.place.part(&param.field.name).typed(&param.field.ty, size);
        if param.field.ty.is_optional() { value.without_null() } else { value }
    }

    fn require(&mut self, title: String, holds: Term) {
        if holds != Term::TRUE {
            self.guards.push(Guard { title, holds });
        }
    }

    /// Gives each bound parameter its value, unless it has a `fixed` one.
    fn bind(&mut self, state: &State, fixed: &Args) {
        let bound =
            self.action.params.iter().filter_map(|param| {
                if let Fill::Bound(expr) = &param.fill { Some((&param.field, expr)) } else { None }
            });
        for (field, _) in bound.clone() {
            self.args.insert(field.name.clone(), fixed.get(&field.name).cloned().unwrap_or(Lack::Absent.into()));
        }
        for (field, expr) in bound {
            let value = Scope::of(state).with_args(&self.args).value(expr).conformed(&field.ty);
            let kept = self.args[&field.name].clone();
            self.require(
                format!("that code fills `{}` of `{}`", field.name, self.action.name),
                kept.is_there() | value.is_there(),
            );
            let value = if field.ty.is_optional() { value.there().without_null() } else { value.there() };
            self.args.insert(field.name.clone(), Sym::pick(kept.is_there(), kept.there(), value));
        }
    }

    fn by_the_agent(&mut self, subject: &Subject, state: &State) {
        let (action, name, agent) = (self.action, &self.action.name, subject.agent);
        let mut scope = Scope::of(state).with_args(&self.args);
        for param in &action.params {
            if let Fill::Among(list) | Fill::Each(list) = &param.fill {
                let is_listed = is_listed(param, &self.args[&param.field.name], &scope.value(list));
                self.require(format!("the list for `{}` of `{name}`", param.field.name), is_listed);
            }
        }
        for condition in &action.requires {
            self.require(format!("`requires {}` of `{name}`", condition.text), scope.holds(&condition.expr));
        }
        for condition in &action.constraints {
            self.require(constraint(condition), scope.holds(&condition.expr));
        }
        for posting in &action.postings {
            let is_amount =
                |atom| if let Atom::Number(amount) = atom { Term::number(0).at_most(amount) } else { Term::FALSE };
            let is_posted = scope.value(&posting.key).is_there() & scope.value(&posting.amount).satisfies(is_amount);
            self.require(format!("the ledger `{}`", posting.ledger), is_posted);
        }
        for expr in action.via.exprs().into_iter().filter(|expr| !agent.mentioned([*expr]).is_empty()) {
            self.require(
                format!("that the `via` of `{name}` is known"),
                !scope.value(expr).lacks(|lack| lack == Lack::Missing),
            );
        }
        for filter in &agent.filters {
            let passes = match (filter.only, filter.actions.contains(name)) {
                (true, false) => self.is_undo | !scope.holds(&filter.when),
                (false, true) => scope.value(&filter.when).is(false),
                _ => Term::TRUE,
            };
            self.require(format!("the filter `{}`", filter.text), passes);
        }
        for checkpoint in agent.checkpoints.iter().filter(|each| each.due == Due::BeforeAction(name.clone())) {
            let passes = Term::all(checkpoint.checks.iter().map(|check| scope.holds(&check.expr)));
            self.require(format!("the checkpoint `{}`", checkpoint.name), passes);
        }
        for condition in &agent.hard {
            self.require(constraint(condition), !foreseen(subject, state, self, &condition.expr));
        }
        if !action.is_read() && action.via.leaves_the_run() {
            let watched = action.params.iter().filter(|param| !param.prose);
            let is_asked = Term::any(watched.map(|param| self.is_untrusted(state, &param.field.name))) & !self.is_undo;
            self.require("the rule `untrusted_origin`".into(), is_asked.implies(self.place.flag("confirmed")));
        }
    }

    /// What the rules of `offer` and `call` say of it.
    pub(crate) fn rules<'p>(&self, subject: &Subject<'p>, state: &State) -> Vec<Rule<'p>> {
        let call = (self.action, &self.args);
        let offer =
            Input::new(state, call, &subject.policies, ["args", "ledgers"].map(|part| (part, Lack::Absent.into())));
        let origins = self
            .args
            .iter()
            .map(|(name, value)| (&**name, Sym::pick(value.is_there(), self.origins(name), Lack::Absent.into())));
        let input = Input::new(state, call, &subject.policies, [("origins", Collection::record(origins).into())]);
        let mut rules = Vec::new();
        for policies in &subject.policies {
            rules.extend(rules_at(policies, Stage::Offer, &offer));
            rules.extend(rules_at(policies, Stage::Call, &input));
        }
        rules
    }

    /// Adds the policies to its guards.
    pub(crate) fn gated(mut self, subject: &Subject, state: &State) -> Self {
        self.pass_the_start(subject, state);
        for rule in self.rules(subject, state) {
            let has_agreed = |demand: &Demand| {
                let in_role = |role: &Name| same(&demand.role, &Sym::text(role)).implies(self.is_approved_by(role));
                let is_approved = self.place.flag("approved") & Term::all(subject.roles.iter().map(in_role));
                demand.is_of_user.pick(self.place.flag("confirmed"), is_approved)
            };
            let waits = Term::any(rule.demands.iter().map(|demand| demand.entry.some(!has_agreed(demand))));
            self.require(rule.title, !rule.denies & !waits);
        }
        self
    }

    /// No call is made until `belay.start` has passed the inputs as they now are. All else may have changed since.
    fn pass_the_start(&mut self, subject: &Subject, state: &State) {
        let [policies] = subject.policies[..] else { return };
        if !policies.covers(Stage::Start) {
            return;
        }
        let mut then = State::any(subject, Size::Unbounded);
        for name in subject.agent.inputs.iter().map(|input| &input.field.name) {
            then.stored.insert(name.clone(), state.stored[name].clone());
        }
        then.principal = state.principal.clone();
        let absent = ["action", "args", "ledgers", "totals"].map(|part| (part, Lack::Absent.into()));
        let rules = rules_at(policies, Stage::Start, &Input::new(&then, (self.action, &self.args), &[], absent));
        for rule in rules.into_iter().filter(|rule| matches!(rule.kind, EntryKind::Deny | EntryKind::Allow)) {
            self.require(rule.title, !rule.fires);
        }
    }

    /// Every approval is by an `approver`, whatever other role it needs.
    fn is_approved_by(&self, role: &str) -> Term {
        self.place.flag("approved") & (self.place.part("approved by").flag(role) | (role == "approver").into())
    }

    pub(crate) fn is_sent(&self) -> Term {
        Term::all(self.guards.iter().map(|guard| guard.holds))
    }

    /// For `always on`. `state` is that of the agent which makes the call.
    pub(crate) fn scope<'s>(&self, state: &State, seen: &'s State<'s>) -> Scope<'s> {
        let role = |role: &Name| Entry::one(self.is_approved_by(role), Atom::Null.into(), Sym::text(role));
        let of_each = |says: &dyn Fn(&Name) -> Term| {
            Collection::record(self.args.keys().map(|name| (&**name, Atom::Bool(says(name)).into()))).into()
        };
        let details = Collection::record([
            ("approved", Atom::Bool(self.place.flag("approved")).into()),
            ("roles", Collection::list(self.roles.iter().map(role).collect(), true).into()),
            ("confirmed", Atom::Bool(self.place.flag("confirmed")).into()),
            ("trusted", of_each(&|name| self.is_trusted(name))),
            ("untrusted", of_each(&|name| self.is_untrusted(state, name))),
        ]);
        Scope::of(seen).with_args(&self.args).with_var(Var::Call, details.into())
    }

    fn has_origin(&self, name: &Name, origin: &str) -> Term {
        let is_the_authors = self.action.param(name).is_some_and(|param| {
            matches!(param.field.ty.present(), Type::Bool | Type::Enum(_))
                || (matches!(param.fill, Fill::Bound(Expr::Const(_)))
                    && self.is_undo == Term::FALSE
                    && self.action.pages.is_none())
        });
        self.place.part(name).flag(origin) | (is_the_authors && origin == "code").into()
    }

    pub(crate) fn is_trusted(&self, name: &Name) -> Term {
        !self.args[name].is_there() | Term::any(ORIGINS[..3].iter().map(|origin| self.has_origin(name, origin)))
    }

    fn is_untrusted(&self, state: &State, name: &Name) -> Term {
        state.has_read_untrusted & !self.is_again & !self.is_trusted(name)
    }

    fn origins(&self, name: &Name) -> Sym {
        let has_none = !Term::any(ORIGINS.map(|origin| self.has_origin(name, origin)));
        let entry = |origin: &str| {
            let is_there = self.has_origin(name, origin) | (has_none & (origin == "model").into());
            Entry::one(is_there, Atom::Null.into(), Sym::text(origin))
        };
        Collection::list(ORIGINS.map(entry).into(), true).into()
    }
}

fn constraint(condition: &Condition) -> String {
    format!("the constraint `{}`", condition.name)
}

fn is_listed(param: &Param, value: &Sym, list: &Sym) -> Term {
    let ty = &param.field.ty;
    let takes_several = matches!((&param.fill, ty.present()), (Fill::Among(_), Type::List(_)));
    let list = list.conformed(&if takes_several { ty.present().clone() } else { Type::list(ty.clone()) });
    let has =
        |item: &Sym| list.satisfies(|atom| if let Atom::Many(list) = atom { list.has_item(item) } else { Term::FALSE });
    let is_listed = match takes_several {
        true => value.satisfies(|atom| match atom {
            Atom::Many(several) if several.kind == Kind::List => {
                list.is_there() & !several.any(|entry| !has(&entry.item))
            }
            _ => Term::FALSE,
        }),
        false => has(&value.there()),
    };
    value.is_there().pick(is_listed, ty.is_optional().into())
}
