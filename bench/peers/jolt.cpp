// Jolt at its defaults, but without damping.
#include "peer.hpp"

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/GroupFilter.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/CylinderShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/Collision/Shape/StaticCompoundShape.h>
#include <Jolt/Physics/Constraints/PointConstraint.h>
#include <Jolt/Physics/Constraints/SwingTwistConstraint.h>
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

// Each limb of a doll passes through the one that it hangs from, whose number is its subgroup.
struct Limbs : JPH::GroupFilter {
  bool CanCollide(const JPH::CollisionGroup &a, const JPH::CollisionGroup &b) const override {
    return a.GetSubGroupID() != b.GetGroupID() && b.GetSubGroupID() != a.GetGroupID();
  }
};

static Vec3 vector(Point point) { return {point[0], point[1], point[2]}; }

static JPH::Quat rotation(const Pose &pose) {
  return {pose.rotation[0], pose.rotation[1], pose.rotation[2], pose.rotation[3]};
}

static JPH::ShapeRefC make_shape(const Part &part) {
  if (part.kind == "sphere") return new JPH::SphereShape(part.radius);
  if (part.kind == "box") return new JPH::BoxShape(vector(part.size) / 2);
  if (part.kind == "capsule") return new JPH::CapsuleShape(part.length / 2, part.radius);
  if (part.kind == "cylinder") return new JPH::CylinderShape(part.length / 2, part.radius);
  JPH::Array<Vec3> points;
  for (Point point : part.points) points.push_back(vector(point));
  if (part.kind == "hull") return JPH::ConvexHullShapeSettings(points).Create().Get();
  JPH::TriangleList triangles;
  for (auto [a, b, c] : part.triangles) triangles.push_back({points[a], points[b], points[c]});
  return JPH::MeshShapeSettings(triangles).Create().Get();
}

static JPH::ShapeRefC make_shape(const std::vector<Part> &parts) {
  if (parts.size() == 1) return make_shape(parts[0]);
  JPH::StaticCompoundShapeSettings compound;
  for (const Part &part : parts) compound.AddShape(vector(part.pose.position), rotation(part.pose), make_shape(part));
  return compound.Create().Get();
}

class World {
  Layers layers;
  JPH::Ref<Limbs> limbs = new Limbs;
  JPH::PhysicsSystem system;
  JPH::TempAllocatorImpl scratch{1u << 30}; // only the pages that are used count as memory
  JPH::JobSystemThreadPool jobs;
  std::vector<JPH::Body *> added;

  void keep(JPH::Body *body) {
    added.push_back(body);
    system.GetBodyInterface().AddBody(body->GetID(), JPH::EActivation::Activate);
  }

  void add(const Bodies &bodies, bool sleep) {
    using Motion = JPH::EMotionType;
    Motion motion = bodies.mode == "dynamic"  ? Motion::Dynamic
                    : bodies.mode == "static" ? Motion::Static
                                              : Motion::Kinematic;
    JPH::BodyCreationSettings settings(make_shape(bodies.parts), Vec3::sZero(), JPH::Quat::sIdentity(), motion,
                                       motion != Motion::Static);
    settings.mAngularVelocity = vector(bodies.spin);
    settings.mFriction = friction;
    settings.mLinearDamping = settings.mAngularDamping = 0;
    settings.mAllowSleeping = sleep;
    for (const Pose &pose : bodies.poses) {
      settings.mPosition = vector(pose.position);
      settings.mRotation = rotation(pose);
      settings.mCollisionGroup = {nullptr, unsigned(added.size()), JPH::CollisionGroup::cInvalidSubGroup};
      keep(system.GetBodyInterface().CreateBody(settings));
    }
  }

  void add_limited(const Joint &joint) {
    JPH::SwingTwistConstraintSettings settings;
    settings.mPosition1 = settings.mPosition2 = vector(joint.position);
    settings.mTwistAxis1 = settings.mTwistAxis2 = vector(joint.axis);
    settings.mPlaneAxis1 = settings.mPlaneAxis2 = vector(joint.axis).GetNormalizedPerpendicular();
    settings.mNormalHalfConeAngle = settings.mPlaneHalfConeAngle = joint.cone;
    settings.mTwistMinAngle = -joint.twist;
    settings.mTwistMaxAngle = joint.twist;
    settings.mMaxFrictionTorque = joint.friction;
    system.AddConstraint(settings.Create(*added[joint.a], *added[joint.b]));
    added[joint.a]->SetCollisionGroup({limbs, unsigned(joint.a), unsigned(joint.b)});
  }

  void add(const Joint &joint) {
    if (joint.cone > 0) return add_limited(joint);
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
    system.Init(count, 0, 2 * contacts_each * count + 1024, contacts_each * count + 1024, layers, layers, layers);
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

  float speed(size_t body) { return added[body]->GetLinearVelocity().Length(); }

  void place(size_t body, const Pose &pose) {
    system.GetBodyInterface().SetPositionRotationAndVelocity(added[body]->GetID(), vector(pose.position),
                                                             rotation(pose), Vec3::sZero(), Vec3::sZero());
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
