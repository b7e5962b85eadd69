//! Rapier at its defaults. It reads and prints what ../../peer.hpp does.
use rapier3d::prelude::*;
use std::{fmt::Debug, str::FromStr, str::SplitWhitespace, time::Instant};

const RENEWAL_STEPS: u32 = 15;
const RESTING_SPEED: f32 = 0.1;

struct Words<'a>(SplitWhitespace<'a>);

impl Words<'_> {
    fn one<T: FromStr<Err: Debug>>(&mut self) -> T {
        self.0.next().unwrap().parse().unwrap()
    }

    fn vector(&mut self) -> Vector {
        Vector::new(self.one(), self.one(), self.one())
    }

    fn pose(&mut self) -> Pose {
        Pose::from_parts(self.vector(), Rotation::from_xyzw(self.one(), self.one(), self.one(), self.one()))
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.one::<usize>()).map(|_| read(self)).collect()
    }
}

struct Part {
    kind: String,
    size: Vector,
    radius: f32,
    length: f32,
    points: Vec<Vector>,
    triangles: Vec<[u32; 3]>,
    pose: Pose,
}

struct Bodies {
    mode: String,
    spin: Vector,
    parts: Vec<Part>,
    poses: Vec<Pose>,
}

struct Joint {
    ends: [usize; 2],
    position: Vector,
    axis: Vector,
    cone: f32,
    twist: f32,
    friction: f32,
}

fn read_part(words: &mut Words) -> Part {
    Part {
        kind: words.one(),
        size: words.vector(),
        radius: words.one(),
        length: words.one(),
        points: words.list(Words::vector),
        triangles: words.list(|each| [each.one(), each.one(), each.one()]),
        pose: words.pose(),
    }
}

fn read_bodies(words: &mut Words) -> Bodies {
    Bodies { mode: words.one(), spin: words.vector(), parts: words.list(read_part), poses: words.list(Words::pose) }
}

fn read_joint(words: &mut Words) -> Joint {
    let (ends, position, axis) = ([words.one(), words.one()], words.vector(), words.vector());
    Joint { ends, position, axis, cone: words.one(), twist: words.one(), friction: words.one() }
}

fn make_collider(part: &Part) -> ColliderBuilder {
    let builder = match part.kind.as_str() {
        "sphere" => ColliderBuilder::ball(part.radius),
        "box" => ColliderBuilder::cuboid(part.size.x / 2.0, part.size.y / 2.0, part.size.z / 2.0),
        "capsule" => ColliderBuilder::capsule_y(part.length / 2.0, part.radius),
        "cylinder" => ColliderBuilder::cylinder(part.length / 2.0, part.radius),
        "hull" => ColliderBuilder::convex_hull(&part.points).unwrap(),
        _ => {
            let flags = TriMeshFlags::FIX_INTERNAL_EDGES;
            ColliderBuilder::trimesh_with_flags(part.points.clone(), part.triangles.clone(), flags).unwrap()
        }
    };
    builder.position(part.pose).friction(0.5).density(1000.0)
}

fn add_bodies(world: &mut PhysicsWorld, bodies: &Bodies, sleep: bool, added: &mut Vec<RigidBodyHandle>) {
    let colliders: Vec<_> = bodies.parts.iter().map(make_collider).collect();
    let builder = match bodies.mode.as_str() {
        "dynamic" => RigidBodyBuilder::dynamic(),
        "static" => RigidBodyBuilder::fixed(),
        _ => RigidBodyBuilder::kinematic_velocity_based().angvel(bodies.spin),
    };
    for pose in &bodies.poses {
        let body = world.insert_body(builder.clone().pose(*pose).can_sleep(sleep));
        for collider in &colliders {
            world.insert_collider(collider.clone(), Some(body));
        }
        added.push(body);
    }
}

fn add_joint(world: &mut PhysicsWorld, joint: &Joint, added: &[RigidBodyHandle]) {
    let frame = Pose::from_parts(joint.position, Rotation::from_rotation_arc(Vector::X, joint.axis));
    let [a, b] = joint.ends.map(|end| added[end]);
    let [on_a, on_b] = [a, b].map(|body| world.bodies[body].position().inverse() * frame);
    let mut ball = SphericalJointBuilder::new().local_frame1(on_a).local_frame2(on_b).contacts_enabled(false);
    if joint.cone > 0.0 {
        for (axis, limit) in
            [(JointAxis::AngX, joint.twist), (JointAxis::AngY, joint.cone), (JointAxis::AngZ, joint.cone)]
        {
            ball =
                ball.limits(axis, [-limit, limit]).motor_velocity(axis, 0.0, 1e4).motor_max_force(axis, joint.friction);
        }
    }
    world.insert_impulse_joint(a, b, ball);
}

/// The moving bodies belong to the stacks in turn. Puts each stack that rests back at its start, and counts those.
fn renew(world: &mut PhysicsWorld, starts: &[(RigidBodyHandle, Pose)], stacks: usize) -> usize {
    let mut count = 0;
    for first in 0..stacks {
        let stack = || starts.iter().skip(first).step_by(stacks);
        let sum: f32 = stack().map(|(body, _)| world.bodies[*body].linvel().length()).sum();
        if sum < RESTING_SPEED * stack().count() as f32 {
            for (body, pose) in stack() {
                let body = &mut world.bodies[*body];
                body.set_position(*pose, true);
                body.set_linvel(Vector::ZERO, true);
                body.set_angvel(Vector::ZERO, true);
            }
            count += 1;
        }
    }
    count
}

fn cpu_seconds() -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    now.tv_sec as f64 + 1e-9 * now.tv_nsec as f64
}

fn resident_bytes() -> i64 {
    let pages: i64 = std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse().unwrap();
    pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) }
}

fn measure(mut words: Words) {
    let sleep = words.one::<u8>() != 0;
    let (warm_steps, steps, divisions): (u32, u32, u32) = (words.one(), words.one(), words.one());
    let (scale, stacks): (f32, usize) = (words.one(), words.one());
    let (mut groups, mut joints) = (Vec::new(), Vec::new());
    while let Some(word) = words.0.next() {
        match word {
            "bodies" => groups.push(read_bodies(&mut words)),
            _ => joints.push(read_joint(&mut words)),
        }
    }
    let (empty, started) = (resident_bytes(), cpu_seconds());
    let (mut world, mut added) = (PhysicsWorld::new(), Vec::new());
    world.gravity = Vector::new(0.0, -9.81 * scale, 0.0);
    world.integration_parameters.dt = 1.0 / (60 * divisions) as f32;
    groups.iter().for_each(|bodies| add_bodies(&mut world, bodies, sleep, &mut added));
    joints.iter().for_each(|joint| add_joint(&mut world, joint, &added));
    let create = cpu_seconds() - started;
    (0..warm_steps * divisions).for_each(|_| world.step());
    let moving = added.iter().filter(|body| stacks > 0 && world.bodies[**body].is_dynamic());
    let starts: Vec<_> = moving.map(|body| (*body, *world.bodies[*body].position())).collect();
    let (mut wall, mut cpu, mut renewed, mut done) = (0.0, 0.0, 0, 0);
    while done < steps {
        renewed += if done > 0 { renew(&mut world, &starts, stacks) } else { 0 };
        let count = if stacks > 0 { RENEWAL_STEPS.min(steps - done) } else { steps };
        let before = (Instant::now(), cpu_seconds());
        (0..count * divisions).for_each(|_| world.step());
        wall += before.0.elapsed().as_secs_f64();
        cpu += cpu_seconds() - before.1;
        done += count;
    }
    let memory = resident_bytes() - empty;
    print!(r#"{{"create_seconds": {create}, "wall_seconds": {wall}, "cpu_seconds": {cpu}, "#);
    println!(r#""memory": {memory}, "renewed": {renewed}}}"#);
    for body in added.iter().map(|body| &world.bodies[*body]).filter(|body| body.is_dynamic()) {
        let (p, q, v) = (body.translation(), body.rotation(), body.linvel());
        println!("{} {} {} {} {} {} {} {} {} {}", p.x, p.y, p.z, q.x, q.y, q.z, q.w, v.x, v.y, v.z);
    }
}

fn main() {
    let text = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut words = Words(text.split_whitespace());
    // Stepping from within the pool saves a handover between threads for each parallel loop.
    rayon::ThreadPoolBuilder::new().num_threads(words.one()).build().unwrap().install(|| measure(words));
}
