use rushlight::*;

use crate::common::{context, fails};

#[test]
fn files_round_trip() -> Result<()> {
    let ctx = context();
    let path = std::env::temp_dir().join(format!("rushlight é {}.npy", std::process::id()));
    let tensor = Tensor::new(&ctx, [[1i32, 2], [3, 4]])?.mt()?;
    tensor.save(&path)?;
    assert_eq!(Tensor::<i32>::load(&ctx, &path)?.to_vec()?, [1, 3, 2, 4]);
    fails(Tensor::<f32>::load(&ctx, &path), ErrorKind::DType, "is i32, not f32");

    let mut dict = Dict::new(&ctx)?;
    dict.insert("w", &tensor)?;
    dict.set_metadata("epoch", "3")?;
    dict.save_with(&path, SaveOptions::new().format(FileFormat::Safetensors))?;
    let again = Dict::load(&ctx, &path)?;
    let picked = Tensor::<i32>::load_with(&ctx, &path, LoadOptions::new().prefix("x"));
    fails(picked, ErrorKind::Key, "begins with \"x\"");
    std::fs::remove_file(&path).expect("the file should exist");
    assert!(again.names().eq(["w"]) && again.metadata().eq([("epoch", "3")]));
    assert_eq!((again.dtype("w"), again.dtype("x")), (Some(DType::I32), None));
    fails(again.get::<i32>("x"), ErrorKind::Key, "\"x\"");
    fails(Dict::load(&ctx, &path), ErrorKind::NoFile, "é");
    Ok(())
}

#[test]
fn copying_into_a_dict_changes_no_other_tensor() -> Result<()> {
    let ctx = context();
    let (mut model, mut source) = (Dict::new(&ctx)?, Dict::new(&ctx)?);
    let old = Tensor::new(&ctx, [1.0f32])?;
    model.insert("w", &old)?;
    source.insert("m.w", &Tensor::new(&ctx, [2.0f64])?)?;
    fails(model.copy_from(&source), ErrorKind::Key, "missing keys: \"w\"");
    model.copy_from_with(&source, DictCopyOptions::new().prefix("m.").cast(true))?;
    assert_eq!((model.get::<f32>("w")?.to_vec()?, old.to_vec()?), (vec![2.0], vec![1.0]));
    Ok(())
}
