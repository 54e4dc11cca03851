<!-- A Panda holds the tool of hook.xml before a packed suitcase, which lies loose on a bench. -->
<mujoco model="suitcase">
  <include file="studio.xml"/>
  <include file="panda.xml"/>

  <size memory="1M"/>
  <option timestep="0.01" integrator="implicitfast" cone="elliptic">
    <flag island="disable"/>
  </option>

  <default>
    <default class="rigid">
      <geom type="box" friction="0.4"/>
    </default>
    <default class="visual">
      <geom type="box" contype="0" conaffinity="0"/>
    </default>
  </default>

  <asset>
    <material name="leather" rgba="0.72 0.2 0.16 1" specular="0.25"/>
    <material name="strap" rgba="0.3 0.17 0.1 1" specular="0.15"/>
    <material name="lining" rgba="0.93 0.86 0.73 1" specular="0.05"/>
    <material name="oak" rgba="0.76 0.6 0.42 1" specular="0.1"/>
  </asset>

  <worldbody>
    <camera name="video" pos="1.8 -0.72 0.92" xyaxes="0.48 0.877 0 -0.305 0.167 0.938" fovy="36"/>
    <camera name="observation" pos="1.3 -0.35 0.6" xyaxes="0.43 0.903 0 -0.34 0.162 0.926"
            fovy="42"/>

    <geom name="bench" class="rigid" pos="0.56 0.05 0.105" size="0.3 0.28 0.015" material="oak"
          contype="0"/>
    <replicate count="2" offset="0 0.44 0">
      <geom class="visual" pos="0.56 -0.17 0.045" size="0.26 0.015 0.045" material="seam"/>
    </replicate>

    <!--
      Its origin is the middle of its underside, and its x points from handle to hinge. It starts
      sunk into the bench as far as its weight would sink it.
    -->
    <body name="case" pos="0.52 0 0.1199">
      <freejoint/>
      <inertial mass="2.5" pos="0 0 0.04" diaginertia="0.025 0.011 0.034"/>
      <geom name="shell" class="rigid" pos="0 0 0.04" size="0.11 0.17 0.04" material="leather"/>
      <geom class="visual" pos="0 0 0.07" size="0.102 0.162 0.0103" material="lining"/>
      <geom class="visual" pos="0 -0.078 0.07" size="0.088 0.07 0.0125" rgba="0.25 0.45 0.7 1"/>
      <geom class="visual" pos="0.046 0.078 0.07" size="0.042 0.07 0.0125" rgba="0.3 0.6 0.45 1"/>
      <geom class="visual" pos="-0.046 0.078 0.07" size="0.042 0.07 0.0125" rgba="0.95 0.8 0.3 1"/>
      <replicate count="2" offset="0 0.22 0">
        <geom class="visual" pos="0 -0.11 0.04" size="0.112 0.012 0.0395" material="strap"/>
      </replicate>

      <body name="lid" pos="0.11 0 0.08">
        <inertial mass="0.6" pos="-0.115 0 0.015" diaginertia="0.0058 0.0028 0.0084"/>
        <joint name="hinge" axis="0 1 0" range="0 1.75" damping="0.05" frictionloss="0.25"/>
        <geom name="lid" class="rigid" pos="-0.11 0 0.0175" size="0.11 0.17 0.0175"
              material="leather"/>
        <geom name="handle" class="rigid" pos="-0.24 0 0.008" size="0.04 0.06 0.008"
              material="strap"/>
        <geom class="visual" pos="-0.11 0 0.005" size="0.102 0.162 0.0053" material="lining"/>
        <geom class="visual" type="cylinder" fromto="0 -0.15 0 0 0.15 0" size="0.006"
              material="steel"/>
        <replicate count="2" offset="0 0.22 0">
          <geom class="visual" pos="-0.11 -0.11 0.019" size="0.112 0.012 0.018" material="strap"/>
        </replicate>
        <site name="hinge" group="4"/>
        <site name="lid" group="4"/>
        <!-- Where the ball's centre is when it lifts by the middle of the handle. -->
        <site name="grip" pos="-0.25 0 -0.012" group="4"/>
      </body>
    </body>
  </worldbody>

  <sensor>
    <contact name="on_lid" subtree1="link0" body2="lid" data="force" reduce="netforce"/>
    <contact name="on_shell" subtree1="link0" body2="case" data="force" reduce="netforce"/>
    <contact name="on_room" subtree1="link0" body2="world" data="force" reduce="netforce"/>
    <framepos name="grip" objtype="site" objname="grip"/>
    <framepos name="hinge" objtype="site" objname="hinge"/>
    <frameyaxis name="hinge_axis" objtype="site" objname="hinge"/>
    <framepos name="ball_on_lid" objtype="site" objname="tool/tip" reftype="site" refname="lid"/>
  </sensor>
</mujoco>
