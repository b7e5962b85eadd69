// Jolt at its defaults, but without damping.
#include "peer.hpp"

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/CylinderShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

using JPH::Vec3;

// Layer 0 is for static bodies and layer 1 for the others, in both phases.
struct Layers : JPH::BroadPhaseLayerInterface, JPH::ObjectVsBroadPhaseLayerFilter, JPH::ObjectLayerPairFilter {
  JPH::uint GetNumBroadPhaseLayers() const override { return 2; }
  JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer layer) const override { return JPH::BroadPhaseLayer(layer); }
  bool ShouldCollide(JPH::ObjectLayer a, JPH::BroadPhaseLayer b) const override { return a || b.GetValue(); }
  bool ShouldCollide(JPH::ObjectLayer a, JPH::ObjectLayer b) const override { return a || b; }
};

static Vec3 vector(Point point) { return {point[0], point[1], point[2]}; }

static JPH::ShapeRefC make_shape(const Bodies &bodies) {
  if (bodies.kind == "sphere") return new JPH::SphereShape(bodies.radius);
  if (bodies.kind == "box") return new JPH::BoxShape(vector(bodies.size) / 2);
  if (bodies.kind == "capsule") return new JPH::CapsuleShape(bodies.length / 2, bodies.radius);
  if (bodies.kind == "cylinder") return new JPH::CylinderShape(bodies.length / 2, bodies.radius);
  JPH::Array<Vec3> points;
  for (Point point : bodies.points) points.push_back(vector(point));
  if (bodies.kind == "hull") return JPH::ConvexHullShapeSettings(points).Create().Get();
  JPH::TriangleList triangles;
  for (auto [a, b, c] : bodies.triangles) triangles.push_back({points[a], points[b], points[c]});
  return JPH::MeshShapeSettings(triangles).Create().Get();
}

class World {
  Layers layers;
  JPH::PhysicsSystem system;
  JPH::TempAllocatorImpl scratch{1u << 30}; // only the pages that are used count as memory
  JPH::JobSystemThreadPool jobs;
  std::vector<JPH::Body *> added;

  void keep(JPH::Body *body) {
    added.push_back(body);
    system.GetBodyInterface().AddBody(body->GetID(), JPH::EActivation::Activate);
  }

  void add(const Bodies &bodies, bool sleep) {
    JPH::BodyCreationSettings settings(make_shape(bodies), Vec3::sZero(), JPH::Quat::sIdentity(),
                                       bodies.dynamic ? JPH::EMotionType::Dynamic : JPH::EMotionType::Static,
                                       bodies.dynamic);
    settings.mFriction = friction;
    settings.mLinearDamping = settings.mAngularDamping = 0;
    settings.mAllowSleeping = sleep;
    for (Point position : bodies.positions) {
      settings.mPosition = vector(position);
      keep(system.GetBodyInterface().CreateBody(settings));
    }
  }

  void add(const Joint &joint) {
    JPH::PointConstraintSettings settings;
    settings.mPoint1 = settings.mPoint2 = vector(joint.position);
    system.AddConstraint(settings.Create(*added[joint.a], *added[joint.b]));
  }

  void add(const Cloth &cloth) {
    using Shared = JPH::SoftBodySharedSettings;
    auto *shared = new Shared;
    unsigned side = cloth.side;
    auto along = [&](unsigned index) { return cloth.size * (float(index) / (side - 1) - 0.5f); };
    for (unsigned i = 0; i < side * side; i++)
      shared->mVertices.emplace_back(JPH::Float3(along(i % side), 0, along(i / side)), JPH::Float3(0, 0, 0),
                                     i == 0 || i == side - 1 ? 0 : side * side / cloth.mass);
    for (unsigned i = 0; i < side * (side - 1); i++) {
      if (i % side == side - 1) continue;
      shared->AddFace({i, i + side, i + side + 1});
      shared->AddFace({i, i + side + 1, i + 1});
    }
    Shared::VertexAttributes compliances(1 / cloth.stiffness, 1 / cloth.stiffness, 1e-3f);
    shared->CreateConstraints(&compliances, 1, Shared::EBendType::Distance);
    shared->Optimize();
    JPH::SoftBodyCreationSettings settings(shared, {0, cloth.height, 0}, JPH::Quat::sIdentity(), 1);
    settings.mNumIterations = cloth_iterations;
    settings.mFriction = friction;
    settings.mLinearDamping = 0;
    settings.mAllowSleeping = false;
    keep(system.GetBodyInterface().CreateSoftBody(settings));
  }

public:
  explicit World(const Scene &scene) : jobs(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, scene.threads - 1) {
    unsigned count = scene.body_count + scene.cloths.size(), contacts_each = scene.sleep ? 2 : 8;
    system.Init(count, 0, 2 * contacts_each * count + 1024, contacts_each * count, layers, layers, layers);
    system.SetGravity({0, gravity * scene.scale, 0});
    for (const Bodies &bodies : scene.bodies) add(bodies, scene.sleep);
    for (const Joint &joint : scene.joints) add(joint);
    for (const Cloth &cloth : scene.cloths) add(cloth);
    system.OptimizeBroadPhase();
  }

  void step(float length) {
    if (system.Update(length, 1, &scratch, &jobs) == JPH::EPhysicsUpdateError::None) return;
    fputs("Jolt dropped contacts: raise its capacities\n", stderr);
    exit(1);
  }

  void print() {
    for (JPH::Body *body : added) {
      if (body->IsSoftBody())
        for (const auto &vertex :
             static_cast<JPH::SoftBodyMotionProperties *>(body->GetMotionProperties())->GetVertices())
          print_element(body->GetCenterOfMassTransform() * vertex.mPosition, Vec3::sZero(), 1, vertex.mVelocity);
      else if (body->IsDynamic())
        print_element(body->GetPosition(), body->GetRotation().GetXYZ(), body->GetRotation().GetW(),
                      body->GetLinearVelocity());
    }
  }
};

int main() {
  JPH::RegisterDefaultAllocator();
  JPH::Factory::sInstance = new JPH::Factory;
  JPH::RegisterTypes();
  return measure<World>();
}
