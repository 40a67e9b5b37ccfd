//! The syntax tree. It holds what was written, unresolved and unchecked.

use crate::Span;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A number or a duration as written, without its underscores.
pub type Literal = Name;

/// An item that did not parse. Keeping its name stops one mistake from causing many errors.
#[derive(Clone, Debug)]
pub struct Broken {
    pub keyword: String,
    pub name: String,
}

#[derive(Debug, Default)]
pub struct File {
    pub imports: Vec<Text>,
    pub types: Vec<TypeDef>,
    pub actions: Vec<Action>,
    pub agents: Vec<Agent>,
    pub tests: Vec<Test>,
    /// Each from its `//` to the end of its line.
    pub comments: Vec<Span>,
    pub broken: Vec<Broken>,
}

#[derive(Debug)]
pub struct TypeDef {
    pub name: Name,
    pub ty: Type,
}

#[derive(Debug, Default)]
pub struct Agent {
    pub name: Name,
    pub doc: String,
    pub instructions: Vec<Text>,
    /// Each profile with the purposes that it serves.
    pub models: Vec<(Name, Vec<Name>)>,
    pub policies: Vec<Text>,
    pub types: Vec<TypeDef>,
    pub inputs: Vec<Input>,
    pub facts: Vec<Fact>,
    pub lets: Vec<(Name, Expr)>,
    pub goals: Vec<Goal>,
    pub outputs: Vec<Expr>,
    pub replies: Vec<Text>,
    pub constraints: Vec<Constraint>,
    pub limits: Vec<(Name, Expr)>,
    pub actions: Vec<Action>,
    pub uses: Vec<Selector>,
    pub filters: Vec<Filter>,
    /// The share, and the number of calls.
    pub min_success: Vec<(Literal, Literal)>,
    pub recall: Vec<Literal>,
    /// The length, and the profile.
    pub shortlist: Vec<(Literal, Option<Name>)>,
    pub window: Vec<Literal>,
    /// Each fact with its lifetime.
    pub remember: Vec<(Name, Literal)>,
    pub plans: Vec<Plan>,
    pub generated: Vec<Generated>,
    pub research: Vec<Research>,
    pub ledgers: Vec<Ledger>,
    pub checkpoints: Vec<Checkpoint>,
    pub triggers: Vec<Trigger>,
    /// The number of rounds, and the profile.
    pub supervise: Vec<(Literal, Option<Name>)>,
    pub broken: Vec<Broken>,
}

#[derive(Debug)]
pub struct Input {
    pub field: Field,
    pub default: Option<Expr>,
}

#[derive(Debug)]
pub struct Fact {
    pub span: Span,
    pub field: Field,
    pub key: Option<Type>,
    pub default: Option<Expr>,
    pub expires: Option<Literal>,
    pub correctable: bool,
    pub hidden: bool,
}

#[derive(Debug)]
pub struct Goal {
    pub text: Text,
    pub criteria: Vec<Criterion>,
    pub has_errors: bool,
}

#[derive(Debug)]
pub struct Criterion {
    pub name: Name,
    pub description: Option<Text>,
    pub expr: Expr,
}

#[derive(Debug)]
pub struct Constraint {
    /// `hard`, `soft` or `assume`.
    pub strength: Name,
    pub rule: Criterion,
    pub on: Vec<Selector>,
}

#[derive(Debug)]
pub enum Selector {
    Action(Name),
    Tag(Name),
}

#[derive(Debug)]
pub struct Filter {
    pub only: bool,
    pub selection: Vec<Selector>,
    pub when: Option<Expr>,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct Action {
    pub name: Name,
    pub doc: String,
    pub params: Vec<Param>,
    pub result: Option<Type>,
    /// Each clause with its keyword.
    pub clauses: Vec<(Name, Clause)>,
    pub has_errors: bool,
}

#[derive(Debug)]
pub struct Param {
    pub field: Field,
    pub fill: Fill,
    /// The word `prose`, if it is there.
    pub prose: Option<Span>,
}

#[derive(Debug)]
pub enum Fill {
    Model,
    Among(Expr),
    Bound(Expr),
    Each(Expr),
}

#[derive(Debug)]
pub enum Clause {
    Tags(Vec<Name>),
    UseWhen(Text),
    AvoidWhen(Text),
    Example(Text, Option<Expr>),
    Counterexample(Text, Option<Expr>),
    Effect(Name, Option<Name>),
    Untrusted,
    Requires(Expr),
    Via(Via),
    Header(Text, Expr),
    FailsWhen(Expr),
    Provides(Provide),
    Invalidates(Vec<Target>),
    Timeout(Literal),
    Retry(Literal),
    Rate(Literal, Literal),
    Fallback(Name),
    Probe(Name),
    Undo(Name, Vec<(Name, Expr)>),
    Poll {
        every: Literal,
        within: Literal,
        until: Expr,
    },
    /// With the most pages.
    Pages(Paging, Literal),
}

#[derive(Debug)]
pub enum Paging {
    /// With the value that it takes from each page, unless it is a page number.
    Param(Name, Option<Expr>),
    Link,
}

#[derive(Debug)]
pub enum Via {
    Http {
        server: Name,
        method: Name,
        path: Text,
        form: Option<Span>,
    },
    Mcp {
        server: Name,
        tool: Text,
    },
    Command(Vec<Text>),
    /// A transport's word, and its address.
    Address(String, Text),
    Eval(Expr),
    User(Text),
    Model,
    Agent(Name),
    Host,
}

#[derive(Debug)]
pub struct Provide {
    pub verified: Option<Span>,
    pub target: Target,
    pub value: Expr,
    pub clauses: Vec<Iteration>,
}

/// A fact, or one key of it.
#[derive(Debug)]
pub struct Target {
    pub name: Name,
    pub key: Option<Expr>,
}

#[derive(Debug)]
pub struct Plan {
    pub keyword: Span,
    pub name: Option<Name>,
    pub when: Option<Expr>,
    pub why: Vec<Text>,
    pub steps: Vec<Step>,
    pub broken: Vec<Broken>,
}

#[derive(Debug, Default)]
pub struct Step {
    pub name: Name,
    pub description: Option<Text>,
    pub using: Vec<Selector>,
    pub after: Vec<Name>,
    pub until: Vec<Expr>,
    pub has_errors: bool,
}

#[derive(Debug)]
pub struct Generated {
    pub keyword: Span,
    pub settings: Vec<(Name, Setting)>,
}

#[derive(Debug)]
pub struct Ledger {
    pub name: Name,
    /// `sum` or `count`.
    pub kind: Name,
    pub amount: Option<Expr>,
    pub on: Vec<Selector>,
    pub key: Option<Expr>,
    pub window: Window,
}

#[derive(Debug)]
pub enum Window {
    Last(Literal),
    /// The period, and the zone.
    Calendar(Name, Text),
}

#[derive(Debug)]
pub struct Research {
    pub keyword: Span,
    pub question: Option<Expr>,
    pub settings: Vec<(Name, Setting)>,
}

#[derive(Debug)]
pub enum Setting {
    Flag,
    Duration(Literal),
    Number(Literal),
    Range(Range),
}

#[derive(Debug)]
pub struct Checkpoint {
    pub name: Name,
    pub due: Due,
    pub checks: Vec<Criterion>,
    pub otherwise: Vec<(Span, Vec<Correction>)>,
    pub has_errors: bool,
}

#[derive(Debug)]
pub enum Due {
    After(Name),
    Before(Name),
    Every(Literal),
}

#[derive(Debug)]
pub struct Trigger {
    pub event: Name,
    pub subject: Option<Name>,
    pub count: Option<Literal>,
    pub when: Option<Expr>,
    pub ladder: Vec<Correction>,
}

#[derive(Debug)]
pub enum Correction {
    Retry,
    Replan { scope: Name, probe: bool },
    Clarify(Text),
    Rollback(Option<Name>),
    Interrupt(Option<Text>),
}

#[derive(Debug)]
pub struct Test {
    pub name: Text,
    pub agent: Option<Name>,
    pub lines: Vec<(Span, Move)>,
    pub has_errors: bool,
}

#[derive(Debug)]
pub enum Move {
    Given(Vec<(Target, Expr)>),
    As(Expr),
    At(Expr),
    /// A failure is its kind, and perhaps its message.
    Stub {
        action: Name,
        args: Vec<(Name, Expr)>,
        gives: Result<Expr, Vec<Text>>,
        once: bool,
    },
    Answer {
        to: Option<Name>,
        value: Expr,
        once: bool,
    },
    /// With no purpose, a judge's score.
    Consulted {
        purpose: Option<Name>,
        value: Expr,
        once: bool,
    },
    Picks(Vec<(Name, Vec<(Name, Expr)>)>),
    Says(Text),
    UserSays(Text),
    Corrects(Target, Expr),
    Disputes(Target),
    Requires(Text),
    Wait(Literal),
    NewRun,
    Approves(bool),
    Outcome {
        happened: bool,
        result: Option<Expr>,
    },
    Expect(Expectation),
    AnyModel(Option<Literal>),
    Always {
        on: Option<Name>,
        holds: Expr,
    },
}

#[derive(Debug)]
pub enum Expectation {
    Denied { action: Name, rule: Option<Name> },
    Offered { actions: Vec<Name>, wanted: bool },
    Status { status: Name, wanted: bool, kind: Option<Name>, words: Option<Text> },
    Holds(Expr),
}

#[derive(Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Named(Name),
    Ranged(Name, Range),
    Matching(Name, Regex),
    Choices(Vec<Text>),
    List(Box<Type>),
    Map(Box<Type>),
    Record(Vec<Field>),
    Optional(Box<Type>),
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub ty: Type,
    /// The string after the type, or the `///` comment before the name.
    pub description: Option<Text>,
}

#[derive(Debug)]
pub struct Range {
    pub low: Option<Box<Expr>>,
    pub high: Option<Box<Expr>>,
    pub inclusive: bool,
    pub span: Span,
}

/// A pattern without its slashes.
pub type Regex = Name;

/// A string literal.
#[derive(Debug, Default)]
pub struct Text {
    pub parts: Vec<Part>,
    pub span: Span,
}

impl Text {
    /// Without its interpolations.
    pub fn literal(&self) -> String {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Literal(text) = part { Some(text.as_str()) } else { None })
            .collect()
    }
}

#[derive(Debug)]
pub enum Part {
    Literal(String),
    Hole(Expr),
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    Number(Literal),
    Duration(Literal),
    Text(Text),
    Regex(Regex),
    Name(Name),
    Field(Box<Expr>, Name),
    Index(Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// The operator as written, with `not in` on one space.
    Binary(Name, Box<Expr>, Box<Expr>),
    /// The condition, then the two branches.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
    Record(Vec<(Name, Expr)>),
    Comprehension(Box<Expr>, Vec<Iteration>),
    /// `sort(x for … by k)` calls `sort by` on `[{ key: k, value: x } for …]`, and `{ k: x for … }` calls `map by`.
    Call(Name, Vec<Expr>),
    /// Already reported.
    Error,
}

#[derive(Debug)]
pub enum Iteration {
    For(Name, Expr),
    If(Expr),
}
