//! Lowers `ledger`: its key and window, and what each of its actions adds to it.

use belay_dsl::ast;
use belay_ir::{Agent, Expr, Ledger, Posting, Type, Value, Window, time};

use super::Roster;
use crate::diagnostic::Code;
use crate::expr::{Binding, Checker, Names};
use crate::report::At;

/// Their keys may use any other name, and no other name may use them.
pub(super) fn declare(at: At, syntax: &ast::Agent, roster: &Roster, names: &mut Names, agent: &mut Agent) {
    for written in &syntax.ledgers {
        let checker = Checker::new(at, names);
        let params = roster.select(&checker, &written.on).first().map(|first| &*roster.members[*first].params);
        let key = params.map_or(Expr::Const(Value::Null), |params| key(&mut checker.with_args(params), written));
        let counts = written.kind.text == "count";
        if counts == written.amount.is_some() {
            let message = if counts { "`count` takes no amount" } else { "`sum` needs an amount" };
            at.error(
                Code::Syntax,
                written.kind.span,
                message,
                "write `count on refund` or `sum args.amount on refund`",
            );
        }
        let window = window(at, &written.window).unwrap_or(Window::Last(Ledger::LONGEST));
        let binding = Binding::Ledger { ty: if counts { Type::INT } else { Type::NUMBER }, key: key.clone() };
        names.values.insert(written.name.text.clone(), binding);
        agent.ledgers.insert(written.name.text.as_str().into(), Ledger { counts, key, window });
    }
}

pub(super) fn post(checker: &Checker, syntax: &ast::Agent, roster: &Roster, agent: &mut Agent) {
    for written in &syntax.ledgers {
        for index in roster.select(checker, &written.on) {
            let mut checker = checker.with_args(&roster.members[index].params);
            let amount =
                written.amount.as_ref().map_or(Expr::Const(1.into()), |amount| checker.expect(amount, &Type::NUMBER));
            let posting =
                Posting { ledger: written.name.text.as_str().into(), key: key(&mut checker, written), amount };
            agent.actions[index].postings.push(posting);
        }
    }
}

fn key(checker: &mut Checker, written: &ast::Ledger) -> Expr {
    written.key.as_ref().map_or(Expr::Const(Value::Null), |key| checker.infer(key).expr)
}

fn window(at: At, written: &ast::Window) -> Option<Window> {
    match written {
        ast::Window::Last(length) => {
            let duration = at.positive_duration(length)?;
            if duration > Ledger::LONGEST {
                let message = format!("this is longer than the limit of {}", Ledger::LONGEST);
                at.error(Code::LimitExceeded, length.span, message, "shorten it");
            }
            Some(Window::Last(duration))
        }
        ast::Window::Calendar(period, zone) => {
            let name = at.plain(zone);
            if time::zone(&name).is_none() {
                at.mismatch(zone.span, format!("there is no time zone {name:?}"), "name one like \"Asia/Shanghai\"");
            }
            let is_month = at.one_of("period", period, &[("day", false), ("month", true)])?;
            Some(if is_month { Window::Month(name.into()) } else { Window::Day(name.into()) })
        }
    }
}
