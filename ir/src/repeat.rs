//! Reads that take several requests to make one call.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Duration;
use crate::{Condition, Expr, Name, Type};

/// The read is sent again until its result is the one that is waited for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Poll {
    pub every: Duration,
    /// Counted from the first request.
    pub within: Duration,
    pub until: Condition,
}

/// The read is sent once for each page, and its result holds the items of them all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pages {
    pub by: Paging,
    /// With more pages than this, the call fails.
    pub most: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Paging {
    /// The parameter takes this value from each page, until that is null or empty.
    Cursor(Name, Expr),
    /// The parameter counts up, until a page has no items.
    Number(Name),
    /// The query is that of the reply's `Link` header, until that has no `next`.
    Link,
}

impl Poll {
    pub const MOST_REQUESTS: i64 = 10_000;
}

impl Pages {
    pub const MOST: u32 = 1000;

    pub fn param(&self) -> Option<&Name> {
        match &self.by {
            Paging::Cursor(param, _) | Paging::Number(param) => Some(param),
            Paging::Link => None,
        }
    }

    pub fn cursor(&self) -> Option<&Expr> {
        if let Paging::Cursor(_, cursor) = &self.by { Some(cursor) } else { None }
    }

    /// The fields that lead to the one list in a page of this type. `None` if there is no list, or several.
    pub fn path_to_items(page: &Type) -> Option<Vec<Name>> {
        let mut paths = lists_in(page);
        paths.pop().filter(|_| paths.is_empty())
    }
}

fn lists_in(ty: &Type) -> Vec<Vec<Name>> {
    match ty.present() {
        Type::List(_) => vec![Vec::new()],
        Type::Record(fields) => {
            let under = |name: &Name, path: Vec<Name>| [vec![name.clone()], path].concat();
            let paths =
                fields.iter().flat_map(|field| lists_in(&field.ty).into_iter().map(|path| under(&field.name, path)));
            paths.collect()
        }
        _ => Vec::new(),
    }
}
