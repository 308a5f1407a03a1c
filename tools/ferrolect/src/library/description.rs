//! The C text of a library: its header, and the tables behind its `ferrolect_model`.

use ferrolect_runtime::interface::{DYNAMIC, HEADER};
use ferrolect_runtime::{Extent, Parameter, Signature};

pub struct Description {
    /// The function that returns the model.
    getter: String,
    signature: Signature,
    features: Vec<String>,
    ptx: Option<Vec<u8>>,
}

impl Description {
    pub fn new(
        name: &str,
        signature: Signature,
        features: Vec<String>,
        ptx: Option<Vec<u8>>,
    ) -> Self {
        let name = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        // The header has taken the names that start with "ferrolect".
        let is_usable = name.starts_with(|first: char| first.is_ascii_alphabetic())
            && !name.starts_with("ferrolect");
        let getter = format!("{}{name}_model", if is_usable { "" } else { "lib" });
        Self { getter, signature, features, ptx }
    }

    pub fn header(&self) -> String {
        let mut summary = String::new();
        for (kind, parameters) in
            [("input", &self.signature.inputs), ("output", &self.signature.results)]
        {
            for (index, Parameter { name, tensor_type }) in parameters.iter().enumerate() {
                let name =
                    name.as_ref().map_or_default(|name| format!(" {}", literal(name.as_bytes())));
                summary += &format!(" * {kind} {index}{name}: {tensor_type}\n");
            }
        }
        let linkage = "#ifdef __cplusplus\nextern \"C\"\n#endif";
        let declaration = format!("const ferrolect_model *{}(void);", self.getter);
        format!("{HEADER}\n/*\n{summary} */\n{linkage}\n{declaration}\n")
    }

    pub fn version_script(&self) -> String {
        format!("{{ global: ferrolect_get_model; {}; local: *; }};\n", self.getter)
    }

    /// Fills in `model.c`.
    pub fn source(&self) -> String {
        let Signature { inputs, results } = &self.signature;
        let definitions = [
            ("GETTER", self.getter.clone()),
            ("DEVICE", if self.ptx.is_some() { "FERROLECT_CUDA" } else { "FERROLECT_CPU" }.into()),
            ("INPUTS", table(inputs)),
            ("OUTPUTS", table(results)),
            ("FEATURES", literal(self.features.join(" ").as_bytes())),
            ("PTX", self.ptx.as_deref().map_or("NULL".into(), literal)),
        ];
        let definitions = definitions.map(|(name, value)| format!("#define {name} {value}\n"));
        [HEADER, &definitions.concat(), include_str!("model.c")].concat()
    }
}

/// A count and an array.
fn table(parameters: &[Parameter]) -> String {
    let parameter = |Parameter { name, tensor_type }: &Parameter| {
        let extent = |extent: &Extent| match extent {
            Extent::Static(length) => length.to_string(),
            Extent::Dynamic => DYNAMIC.to_string(),
        };
        let name = name.as_ref().map_or("NULL".into(), |name| literal(name.as_bytes()));
        let shape = array("int64_t", tensor_type.extents.iter().map(extent).collect());
        format!("{{{name}, {}, {shape}}}", tensor_type.element_type as i32)
    };
    array("ferrolect_parameter", parameters.iter().map(parameter).collect())
}

fn array(element: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        "0, NULL".into()
    } else {
        format!("{}, (const {element}[]){{{}}}", items.len(), items.join(", "))
    }
}

/// A string literal that is as safe inside a comment, and holds no trigraph.
fn literal(text: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in text {
        match byte {
            b' '..=b'~' if !b"\"\\*?".contains(&byte) => literal.push(byte.into()),
            _ => literal += &format!("\\{byte:03o}"),
        }
    }
    literal + "\""
}
