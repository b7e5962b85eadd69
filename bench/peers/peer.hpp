// What the programs around other engines share: they read a scene from standard input, time it, and print its end.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <iostream>
#include <string>
#include <unistd.h>
#include <vector>

using Point = std::array<float, 3>;
using Triangle = std::array<int, 3>;

constexpr float step_length = 1.0f / 60, gravity = -9.81f, friction = 0.5f, density = 1000;
constexpr int cloth_iterations = 20, renewal_steps = 15;
constexpr float resting_speed = 0.1f;

struct Pose {
  Point position;
  std::array<float, 4> rotation;
};

struct Part {
  std::string kind;
  Point size;
  float radius, length;
  std::vector<Point> points;
  std::vector<Triangle> triangles;
  Pose pose; // only the parts of a compound have one
};

struct Bodies {
  std::string mode; // dynamic, static or animated
  Point spin;       // of the animated
  std::vector<Part> parts;
  std::vector<Pose> poses;
};

struct Joint {
  int a, b; // bodies are numbered in the order read
  Point position, axis;
  float cone, twist, friction; // without a cone it has none of these
};

// A level square whose first row's two corners are pinned.
struct Cloth {
  int side;
  float size, height, mass, stiffness;
};

struct Scene {
  int threads, warm_steps, steps;
  int divisions; // of each step
  float scale;   // on gravity, as on the lengths that are read
  bool sleep;
  int stacks; // see renew
  unsigned body_count = 0;
  std::vector<Bodies> bodies;
  std::vector<Joint> joints;
  std::vector<Cloth> cloths;
};

template <class T, size_t N> std::istream &operator>>(std::istream &in, std::array<T, N> &row) {
  for (T &number : row) in >> number;
  return in;
}

template <class T> std::istream &operator>>(std::istream &in, std::vector<T> &rows) {
  size_t count = 0;
  in >> count;
  rows.resize(count);
  for (T &row : rows) in >> row;
  return in;
}

inline std::istream &operator>>(std::istream &in, Pose &pose) { return in >> pose.position >> pose.rotation; }

inline std::istream &operator>>(std::istream &in, Part &part) {
  return in >> part.kind >> part.size >> part.radius >> part.length >> part.points >> part.triangles >> part.pose;
}

inline Scene read_scene(std::istream &in) {
  Scene scene;
  in >> scene.threads >> scene.sleep >> scene.warm_steps >> scene.steps >> scene.divisions >> scene.scale >>
      scene.stacks;
  for (std::string word; in >> word;) {
    if (word == "bodies") {
      Bodies &bodies = scene.bodies.emplace_back();
      in >> bodies.mode >> bodies.spin >> bodies.parts >> bodies.poses;
      scene.body_count += bodies.poses.size();
    } else if (word == "joint") {
      Joint &joint = scene.joints.emplace_back();
      in >> joint.a >> joint.b >> joint.position >> joint.axis >> joint.cone >> joint.twist >> joint.friction;
    } else {
      Cloth &cloth = scene.cloths.emplace_back();
      in >> cloth.side >> cloth.size >> cloth.height >> cloth.mass >> cloth.stiffness;
    }
  }
  return scene;
}

inline double seconds(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

inline long resident_bytes() {
  long mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

template <class Vector> void print_element(Vector position, Vector axis, float w, Vector velocity) {
  for (int i = 0; i < 3; i++) printf("%.9g ", position[i]);
  for (int i = 0; i < 3; i++) printf("%.9g ", axis[i]);
  printf("%.9g %.9g %.9g %.9g\n", w, velocity[0], velocity[1], velocity[2]);
}

// The moving bodies belong to the stacks in turn. Puts each stack that rests back at its start, and counts those.
template <class World> int renew(World &world, const Scene &scene) {
  std::vector<std::vector<std::pair<size_t, Pose>>> stacks(scene.stacks);
  size_t body = 0, moving = 0;
  for (const Bodies &bodies : scene.bodies)
    for (const Pose &pose : bodies.poses) {
      if (bodies.mode == "dynamic") stacks[moving++ % stacks.size()].emplace_back(body, pose);
      body++;
    }
  int count = 0;
  for (const auto &stack : stacks) {
    float sum = 0;
    for (const auto &[index, pose] : stack) sum += world.speed(index);
    if (!(sum < resting_speed * stack.size())) continue;
    for (const auto &[index, pose] : stack) world.place(index, pose);
    count++;
  }
  return count;
}

template <class World> int measure() {
  std::ios::sync_with_stdio(false);
  Scene scene = read_scene(std::cin);
  long empty = resident_bytes();
  double create = seconds(CLOCK_PROCESS_CPUTIME_ID);
  World &world = *new World(scene); // the process ends before anything needs freeing
  create = seconds(CLOCK_PROCESS_CPUTIME_ID) - create;
  for (int i = 0; i < scene.warm_steps * scene.divisions; i++) world.step(step_length / scene.divisions);
  double wall = 0, cpu = 0;
  int renewed = 0;
  for (int done = 0, count = 0; done < scene.steps; done += count) {
    if (done) renewed += renew(world, scene);
    count = scene.stacks ? std::min(renewal_steps, scene.steps - done) : scene.steps;
    wall -= seconds(CLOCK_MONOTONIC), cpu -= seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 0; i < count * scene.divisions; i++) world.step(step_length / scene.divisions);
    wall += seconds(CLOCK_MONOTONIC), cpu += seconds(CLOCK_PROCESS_CPUTIME_ID);
  }
  printf("{\"create_seconds\": %g, \"wall_seconds\": %g, \"cpu_seconds\": %g, \"memory\": %ld, \"renewed\": %d}\n",
         create, wall, cpu, resident_bytes() - empty, renewed);
  world.print();
  return 0;
}
