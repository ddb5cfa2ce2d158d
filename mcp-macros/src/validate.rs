//! The mistakes that can be seen without knowing types. The compiler finds the others, through the
//! runtime's `on_unimplemented` messages.

use crate::attr::{Kind, Value};
use crate::errors::Errors;
use crate::model::{Function, Parameter};
use crate::{template, types};
use syn::ext::IdentExt;
use syn::{GenericParam, Pat, Safety, Signature, Type};

pub(crate) fn function(function: &Function, signature: &Signature, errors: &mut Errors) {
    shape(function, signature, errors);
    options(function, errors);
    for (index, each) in function.parameters.iter().enumerate() {
        parameter(each, errors);
        question(function, index, errors);
        if each.name().is_some()
            && each.conditions.is_empty()
            && function.parameters[..index]
                .iter()
                // The compiler refuses the same identifier twice.
                .any(|earlier| earlier.name() == each.name() && earlier.ident != each.ident)
        {
            errors.add(
                &each.pattern,
                "an earlier parameter has the same name for the client: rename one",
            );
        }
    }
    let is_filled = |name: &str| {
        function
            .parameters
            .iter()
            .any(|it| it.question().is_none() && it.name().as_deref() == Some(name))
    };
    for variable in function.variables.iter().flatten().filter(|variable| !is_filled(variable)) {
        errors.add(&function.uri, format!("the variable `{variable}` has no parameter of that name: add one, such as `{variable}: &str`"));
    }
}

fn shape(function: &Function, signature: &Signature, errors: &mut Errors) {
    let attribute = function.kind.attribute();
    if let Some(receiver) = signature.receiver() {
        errors.add(receiver, format!("#[{attribute}] cannot go on a method: write a free function that takes `State<YourType>`"));
    }
    if let Some(generic) =
        signature.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_)))
    {
        errors.add(
            generic,
            format!(
                "#[{attribute}] cannot go on a generic function: its schema needs concrete types"
            ),
        );
    }
    if function.kind != Kind::Tool && function.returns.is_none() {
        errors.add(&function.ident, format!("an #[{attribute}] function returns its contents: add a return type, such as `-> String`"));
    }
    if let Safety::Unsafe(keyword) = &signature.safety {
        errors.add(
            keyword,
            "a client cannot uphold an unsafe function's contract: wrap it in a safe one",
        );
    }
    let types = function.parameters.iter().map(|parameter| &parameter.ty).chain(&function.returns);
    for keyword in types.filter_map(|ty| types::find(ty, "impl")) {
        errors.add(
            keyword,
            "`impl Trait` has no schema: name a concrete type, and write `async fn` for a future",
        );
    }
}

fn options(function: &Function, errors: &mut Errors) {
    let (name, options) = (function.name(), &function.options);
    let is_portable = (1..=64).contains(&name.len())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
    // A computed name is checked at start-up.
    let is_computed = matches!(options.get("name"), Some(Value::Computed(_)));
    if function.kind != Kind::Resource && !is_portable && !is_computed {
        let rule = "hosts accept only names of 1 to 64 ASCII letters, digits, `_` and `-`";
        match options.text("name") {
            Some(name) => errors.add(name, rule),
            None => errors.add(&function.ident, format!("{rule}: add `name = \"…\"`")),
        }
    }
    if let Some(ui) = options.text("ui").filter(|ui| !ui.value().starts_with("ui://")) {
        errors.add(ui, "an app's URI starts with ui://");
    }
    if let Some(list) =
        options.key("list").filter(|_| function.variables.as_ref().is_some_and(Vec::is_empty))
    {
        errors.add(list, "`list` is for a URI with variables; a fixed one is listed already");
    }
}

fn parameter(parameter: &Parameter, errors: &mut Errors) {
    // Whether the server supplies a bare `_` depends on its type.
    let needs_no_name = matches!(parameter.pattern, Pat::Wild(_))
        && (parameter.options.0.is_empty() || parameter.question().is_some());
    if parameter.name().is_none() && !needs_no_name {
        errors.add(
            &parameter.pattern,
            "a parameter needs a plain name: write `name: Type`, and take it apart in the body",
        );
    }
    let loan = types::loan(&parameter.ty);
    if let Some(loan) = loan.filter(|loan| loan.mutability.is_some()) {
        errors.add(
            loan,
            "a parameter cannot be `&mut`: take it by value, or share a `State<Mutex<T>>`",
        );
    } else if let Some(lifetime) =
        loan.and_then(|loan| loan.lifetime.as_ref()).filter(|it| it.ident == "static")
    {
        errors.add(
            lifetime,
            "an argument lives only as long as its call: remove `'static`, or take an owned type",
        );
    } else if let Some(loan) = loan.filter(|loan| matches!(*loan.elem, Type::TraitObject(_))) {
        errors.add(
            loan,
            "a client cannot send a trait object: share one as `State<Box<dyn … + Send + Sync>>`",
        );
    } else if let Some(inner) =
        types::inner_reference(loan.map_or(&parameter.ty, |loan| &loan.elem))
    {
        errors.add(inner, "only `&T` and `Option<&T>` can borrow: use an owned type here, such as `String` for `&str`");
    }
    if let Some(Value::Bounds(bounds)) = parameter.options.get("length")
        && let Some((equal, _)) =
            bounds.iter().find(|(side, _)| side == "equal" && bounds.len() > 1)
    {
        errors.add(equal, "`equal` cannot be combined with `min` or `max`");
    }
    if parameter.question().is_some() {
        for (key, _) in
            parameter.options.0.iter().filter(|(key, _)| key != "ask" && key != "rename")
        {
            errors.add(
                key,
                format!("`{key}` cannot be combined with `ask`: put it on the form's field"),
            );
        }
    }
}

fn question(function: &Function, index: usize, errors: &mut Errors) {
    let Some(text) = function.parameters[index].question() else {
        return;
    };
    let known =
        function.known_to(index).filter_map(|(_, it)| Some(it.ident.as_ref()?.unraw().to_string()));
    let known: Vec<_> = known.collect();
    let is_constant = |name: &str| name.starts_with(char::is_uppercase);
    let names = template::placeholders(&text.value());
    if let Some(name) = names.iter().find(|name| !known.contains(name) && !is_constant(name)) {
        let choices: String = known.iter().map(|name| format!("`{{{name}}}`, ")).collect();
        errors.add(text, format!("`{{{name}}}` is not a parameter that this question can show: write {choices}a constant, or `{{{{` for a brace"));
    }
}
