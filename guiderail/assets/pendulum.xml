<!-- Gymnasium's Pendulum-v1: a uniform rod on a frictionless pivot, upright at an angle of zero. -->
<mujoco model="pendulum">
  <!-- Before the studio's, because this scene is too large for that one's cone. -->
  <worldbody>
    <light pos="2.5 -7 7" dir="-2.5 7 -5.8" cutoff="16"/>
  </worldbody>
  <include file="studio.xml"/>

  <size memory="1M"/>
  <!-- MuJoCo's Euler step is semi-implicit, as Pendulum-v1's is, so one step of 50 ms matches it. -->
  <option timestep="0.05" gravity="0 0 -10" integrator="Euler">
    <flag constraint="disable"/>
  </option>

  <default>
    <geom contype="0" conaffinity="0"/>
  </default>

  <asset>
    <material name="frame" rgba="0.13 0.14 0.16 1" specular="0.25"/>
    <material name="steel" rgba="0.58 0.61 0.66 1" specular="0.6"/>
    <material name="paint" rgba="0.93 0.42 0.1 1" specular="0.4"/>
  </asset>

  <worldbody>
    <camera name="video" pos="1.35 -4.6 2.3" xyaxes="0.98 0.2 0 -0.038 0.186 0.982" fovy="38"/>
    <camera name="observation" pos="0 -5 1.45" xyaxes="1 0 0 0 0 1" fovy="30"/>

    <geom type="box" pos="0 0.6 1.6" size="7 0.02 1.6" rgba="0.9 0.92 0.95 1"/>
    <geom type="cylinder" fromto="0 0.25 0 0 0.25 0.04" size="0.3" material="steel"/>
    <geom type="cylinder" fromto="0 0.25 0 0 0.25 1.45" size="0.035" material="steel"/>
    <geom type="cylinder" fromto="0 0.08 1.45 0 0.38 1.45" size="0.12" material="frame"/>

    <!-- The environment sets the rod's inertia and its drawn length at each reset. -->
    <body name="rod" pos="0 0 1.45">
      <inertial mass="1" pos="0 0 0.5" diaginertia="0.0833 0.0833 0.001"/>
      <joint name="pivot" axis="0 -1 0"/>
      <geom name="rod" type="capsule" pos="0 0 0.5" size="0.06 0.5" material="paint"/>
      <geom type="cylinder" fromto="0 -0.07 0 0 0.08 0" size="0.08" material="steel"/>
    </body>
  </worldbody>

  <actuator>
    <motor joint="pivot"/>
  </actuator>
</mujoco>
