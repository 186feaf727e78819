use std::hint::black_box;

fn main() {
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    let (mode, mib) = input.trim().split_once(' ').unwrap();
    let mib: usize = mib.parse().unwrap();
    match mode {
        "library" => {
            let path = std::env::temp_dir().join("notes");
            let map = std::collections::HashMap::from([(1, std::time::Instant::now())]);
            std::thread::spawn(move || std::fs::write(path, format!("{map:?}"))).join().unwrap().unwrap();
        }
        "array" => drop(black_box(vec![1u8; mib << 20])),
        "objects" => {
            let mut live = vec![Vec::new(); mib << 10];
            for i in 0..3 * (mib << 10) {
                live[i % (mib << 10)] = black_box(vec![1u8; 980]);
            }
        }
        _ => panic!(),
    }
    println!("ok");
}
